import shutil
import subprocess

import pytest
from machines import BUILD
from roots import SELF_CONTAINED, Root, make


@pytest.fixture(autouse=True)
def host_can_record(request, pytestconfig):
    if pytestconfig.guest and not request.node.get_closest_marker("vm"):
        pytest.skip("its roots record on the host, and this run is in a guest")


@pytest.fixture
def bare(tmp_path):
    """A root with nothing in it but the self-contained program and a workload."""
    root = Root(tmp_path / "root")
    root.add("bin/flamelog", SELF_CONTAINED)
    return root


@pytest.fixture
def debian(tmp_path):
    """Gives a fresh copy of a minimal Debian, by the name of its release."""

    def copy(suite):
        make(f"build/roots/{suite}.made")
        subprocess.run(["cp", "-a", BUILD / "roots" / suite, tmp_path / suite], check=True)
        return Root(tmp_path / suite)

    yield copy
    shutil.rmtree(tmp_path)
