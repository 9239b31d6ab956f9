import shutil

import pytest
import runtimes


@pytest.fixture(scope="session")
def built_cases(machine, scratch):
    folder = scratch / "cases"
    folder.mkdir()
    runtimes.build_cases(folder, machine.compiler)
    return folder


@pytest.fixture
def cases(box, built_cases):
    """A box with the programs of tests/workloads/runtimes."""
    shutil.copytree(built_cases, box.path, dirs_exist_ok=True)
    return box
