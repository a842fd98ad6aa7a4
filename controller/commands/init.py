"""Print or write a commented profile to edit.

Start from the machine that is most like yours. With no name, it lists them.
"""

import argparse
import sys
from pathlib import Path

from dialin.controller.errors import SetupError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="such as laser, lpbf, fdm, edm or coffee")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it, with the templates that it names")


def run(args: argparse.Namespace) -> None:
    from dialin.controller.profiles.loading import load, shipped

    profiles = shipped()
    if args.name is None:
        for name, path in profiles.items():
            print(f"{name:20}{load(path).name}")
        return
    if args.name not in profiles:
        raise SetupError(f"There is no profile {args.name!r}. Choose one of {', '.join(profiles)}.")
    source = profiles[args.name]
    content = source.read_bytes()
    templates = {
        name: path.read_bytes()
        for path in source.parent.rglob("*.gcode")
        if (name := path.relative_to(source.parent).as_posix()).encode() in content
    }
    if args.output is None:
        sys.stdout.buffer.write(content)
        if templates:
            print(f"This profile also needs {', '.join(templates)}, which --output writes.", file=sys.stderr)
    else:
        _write({args.output: content} | {args.output.parent / name: data for name, data in templates.items()})
        print(f"Wrote {args.output}. Edit it, then try: dialin check {args.output} --connect")


def _write(files: dict[Path, bytes]) -> None:
    try:
        for path, content in files.items():
            if path.exists() and path.read_bytes() != content:
                raise SetupError(f"{path} exists already. Move it, or write to another folder.")
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise SetupError(f"Cannot write {error.filename}: {error.strerror}") from error
