"""The README's commands, on each release of Debian."""

import os
import subprocess
from pathlib import Path

import pytest
from machines import PROJECT
from profiles import Archive


@pytest.mark.parametrize("suite", ["bullseye", "bookworm", "trixie"])
def test_make_demo_builds_and_records(debian, suite):
    root = debian(suite)
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=PROJECT, text=True).splitlines():
        root.add(f"src/{name}", PROJECT / name)
    # npm must reach its registry as it does from the host.
    root.add("host-certificates", Path("/etc/ssl/certs/ca-certificates.crt"))
    root.add("usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n")
    (root.path / "usr/sbin/policy-rc.d").chmod(0o755)
    network = {k: v for k, v in os.environ.items() if k.lower().endswith(("_proxy", "_registry"))}

    root.run("make", "-C", "/src", "demo", NODE_EXTRA_CA_CERTS="/host-certificates", **network)

    assert "redis-server" in (root.path / "src/flame.svg").read_text()
    Archive(root.path / "src/flamelog.data").profile("--comm=redis-server").expect(";main;")
