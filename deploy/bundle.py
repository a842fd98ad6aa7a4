"""Build a folder that installs dialin with no network. Run it on a system and a Python like the shop PC's."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = Path(__file__).resolve().parent.parent
PACKAGED = ("controller", "drivers", "models", "configs")
BESIDE = ("deploy/install.py", "deploy/dialin.service", "deploy/99-dialin.rules", "docs/deploy.md")


def build(bundle: Path) -> None:
    # From a clean copy, since setuptools would pack whatever an earlier build left behind.
    with TemporaryDirectory() as clean:
        for name in PACKAGED:
            shutil.copytree(SOURCE / name, Path(clean, name), ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(SOURCE / name, clean)
        # pip comes along, as Debian's Python has none until a package is fetched.
        wheel = ["wheel", "--quiet", "--wheel-dir", bundle / "wheels", "--constraint", SOURCE / "requirements.txt"]
        subprocess.run([sys.executable, "-m", "pip", *wheel, clean, "pip"], check=True)
    for name in BESIDE:
        shutil.copy(SOURCE / name, bundle)
    files = sorted(path for path in bundle.rglob("*") if path.is_file())
    manifest = {
        "python": sysconfig.get_python_version(),
        "platform": sysconfig.get_platform(),
        "sha256": {
            path.relative_to(bundle).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files
        },
    }
    (bundle / "manifest.json").write_text(json.dumps(manifest, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="to be made, such as one on a memory stick")
    folder = parser.parse_args().folder
    if folder.exists():
        sys.exit(f"{folder} exists already. Name a new folder.")
    try:
        build(folder)
    except (OSError, subprocess.CalledProcessError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        sys.exit(f"The bundle was not built: {error}")
    print(f"Built {folder}. On the shop's PC, run its install.py with Python {sysconfig.get_python_version()}.")
