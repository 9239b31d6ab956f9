"""Finds the CPython releases that flamelog supports."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from machines import BUILD

VERSIONS = ["3.11", "3.12", "3.13"]


def find_python(version):
    candidates = [
        BUILD / f"venv/bin/python{version}",
        *BUILD.glob(f"pythons/{version}/bin/python{version}"),
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python{version}"),
        shutil.which(f"python{version}"),
    ]
    for path in filter(None, candidates):
        if (
            os.path.exists(path)
            and not subprocess.run([path, "-V"], capture_output=True).returncode
        ):
            return path
    pytest.skip(f"Python {version} is not installed, and Debian 12 has no package of it")
