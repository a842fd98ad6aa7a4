#!/bin/sh
# Checks a bundle on Linux, as root: deploy/check.sh BUNDLE [PYTHON]
# It all happens in namespaces of its own, with only loopback, and leaves this computer as it was.
set -eu
bundle=$(realpath "$1")
python=${2:-/usr/bin/python3}
if [ -z "${DIALIN_CHECK_SCRATCH:-}" ]; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' INT TERM
    DIALIN_CHECK_SCRATCH=$scratch unshare --net --mount sh "$0" "$bundle" "$python"
    exit
fi
scratch=$DIALIN_CHECK_SCRATCH
ip link set lo up
ip -brief address
chmod 755 "$scratch"
install -d -o nobody "$scratch/home"
cd "$scratch/home"
as_nobody() { setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups env -i HOME="$PWD" PATH=/usr/bin:/bin "$@"; }

echo "== An ordinary user installs it and runs the demo"
as_nobody "$python" "$bundle/install.py"
as_nobody dialin/dialin demo lpbf --auto 3 --data data

echo "== After an upgrade, the data still opens"
as_nobody "$python" "$bundle/install.py"
as_nobody dialin/dialin backup --data data

echo "== Root installs the service, without starting it"
cp -a /etc "$scratch/etc"
mount --bind "$scratch/etc" /etc
for folder in /opt /usr/local/bin /run; do
    mkdir -p "$scratch$folder"
    mount --bind "$scratch$folder" "$folder"
done
"$python" "$bundle/install.py" --service
/usr/local/bin/dialin --version
systemd-analyze verify /etc/systemd/system/dialin.service
systemd-analyze security --offline=true /etc/systemd/system/dialin.service | tail -n 1
