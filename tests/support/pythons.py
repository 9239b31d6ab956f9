"""Finds the CPython releases that flamelog supports."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from machines import BUILD

# A "t" marks a build without the GIL.
VERSIONS = ["3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t", "3.15"]
# One for each way in which frames are read.
SOME_VERSIONS = VERSIONS if "ALL_RUNTIMES" in os.environ else ["3.11", "3.14t"]


def find_python(version):
    candidates = [
        BUILD / f"venv/bin/python{version}",
        *BUILD.glob(f"pythons/{version}/bin/python3"),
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
