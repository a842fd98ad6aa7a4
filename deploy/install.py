"""Install or upgrade dialin from the bundle that this file is in. It needs no network, and never touches the data.

Each release has an environment of its own, and one small launcher names the release in use. So an upgrade that fails,
or is cut short, leaves the one before it working.
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
WINDOWS = os.name == "nt"
SYSTEM_PREFIX = Path("/opt/dialin")
SETTINGS = Path("/etc/dialin")
OPTIONS = """\
# Options for `dialin run`. With --network, tablets can reach it, with HTTPS and sign-in.
DIALIN_OPTIONS=
# Passwords that profiles name go here too, as NAME=value.
"""


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def check_bundle() -> None:
    manifest = json.loads((BUNDLE / "manifest.json").read_text())
    wanted, found = (
        (manifest["python"], manifest["platform"]),
        (sysconfig.get_python_version(), sysconfig.get_platform()),
    )
    if wanted != found:
        sys.exit(f"This bundle is for Python {' on '.join(wanted)}, and this is Python {' on '.join(found)}.")
    for name, digest in manifest["sha256"].items():
        if not (BUNDLE / name).is_file() or hashlib.sha256((BUNDLE / name).read_bytes()).hexdigest() != digest:
            sys.exit(f"{BUNDLE / name} is missing or damaged. Copy the bundle again.")


def add_release(releases: Path) -> Path:
    """Gives its `dialin` command, once that has been seen to load."""
    release = releases / str(1 + max((int(old.name) for old in releases.glob("[0-9]*")), default=0))
    programs = release / ("Scripts" if WINDOWS else "bin")
    pip = next(BUNDLE.glob("wheels/pip-*.whl")) / "pip"
    try:
        venv.create(release, symlinks=not WINDOWS)
        offline = ["--no-index", "--no-cache-dir", "--disable-pip-version-check", "--find-links", BUNDLE / "wheels"]
        run(programs / "python", pip, "--isolated", "install", "--quiet", *offline, "dialin")
        run(programs / "python", "-I", "-c", "import numba, dialin.controller.api.server")
    except BaseException:
        shutil.rmtree(release, ignore_errors=True)
        raise
    return programs / "dialin"


def switch(launcher: Path, command: Path, service: bool) -> None:
    data = 'export DIALIN_DATA="${DIALIN_DATA:-/var/lib/dialin}"\n' if service else ""
    draft = launcher.with_suffix(".new")
    draft.write_text(f'@"{command}" %*\n' if WINDOWS else f'#!/bin/sh\n{data}exec {shlex.quote(str(command))} "$@"\n')
    draft.chmod(0o755)
    if not WINDOWS:
        os.sync()  # the release must be on disk before anything names it
    draft.replace(launcher)


def set_up_service(launcher: Path) -> None:
    run("systemd-sysusers", "--inline", 'u dialin - "dialin" /var/lib/dialin', "g dialout -")
    (SETTINGS / "machines").mkdir(parents=True, exist_ok=True)
    if not (options := SETTINGS / "options").exists():
        options.touch(0o600)
        options.write_text(OPTIONS)
    if not os.path.lexists(link := Path("/usr/local/bin/dialin")):
        link.symlink_to(launcher)
    shutil.copyfile(BUNDLE / "dialin.service", "/etc/systemd/system/dialin.service")
    run("systemctl", "enable", "dialin")
    if Path("/run/systemd/system").is_dir():  # not while an image is being built
        run("systemctl", "restart", "dialin")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--prefix", type=Path, default=Path.home() / "dialin", help="(default: %(default)s)")
    where.add_argument("--service", action="store_true", help=f"in {SYSTEM_PREFIX}, as a systemd service; needs root")
    args = parser.parse_args()
    if args.service and (WINDOWS or os.geteuid() != 0):
        sys.exit("--service needs Linux, and sudo.")
    if args.service and Path(sys.executable).resolve().parts[1] in ("home", "root"):
        sys.exit(f"The service cannot see home folders, where {sys.executable} is. Use the system's Python.")
    check_bundle()
    os.umask(0o022)  # the service's user must be able to read it
    prefix = SYSTEM_PREFIX if args.service else args.prefix.absolute()
    launcher, releases = prefix / ("dialin.cmd" if WINDOWS else "dialin"), prefix / "releases"
    if launcher.is_dir():
        sys.exit(f"{launcher} is a folder. Give another --prefix.")
    before = launcher.read_text() if launcher.exists() else ""
    earlier = [old for old in releases.glob("[0-9]*") if (old / "pyvenv.cfg").exists()]
    print(f"Installing in {prefix} ...", flush=True)
    switch(launcher, add_release(releases), args.service)
    if args.service:
        set_up_service(launcher)
    for old in earlier:
        if f"{os.sep}releases{os.sep}{old.name}{os.sep}" not in before:  # that one may still be running
            shutil.rmtree(old, ignore_errors=True)
    print(f"Installed. Profiles go in {SETTINGS / 'machines'}." if args.service else f"Installed. Try: {launcher} demo")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"dialin was not fully installed: {error}")
