"""Finding the outside programs that tests talk to."""

import os
import shutil

import pytest


def need(program, package=None):
    """The program's path. Where it is missing, the test is skipped, but fails in CI."""
    path = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    if path is None:
        message = f"needs {program}; on Debian: apt-get install {package or program}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    return path
