"""The self-contained program in the guest that --machine names, which may be of another kind."""

import pytest
from machines import BUILD

pytestmark = pytest.mark.vm


def test_it_records_and_reports_in_an_empty_root(box):
    machine = "aarch64" if box.machine.arch == "arm64" else "x86_64"
    box.compile("spinner.c", "-static")
    box.run(
        f"""
        root=/tmp/root
        for folder in proc sys dev; do
            mkdir -p $root/$folder; mount --rbind /$folder $root/$folder
        done
        cp spinner $root; cp {BUILD}/dist/flamelog-{machine} $root/flamelog
        /usr/sbin/chroot $root /flamelog record --dir /archive -- /spinner 3
        /usr/sbin/chroot $root /flamelog report --dir /archive >report
        cp -r $root/archive .
        """
    )
    assert "inner" in (box.path / "report").read_text()
    box.archive.profile("--comm=spinner").expect("_start;.*;main;outer;inner", 0.8)
