"""QEMU's -icount gives each instruction 2^shift cycles, so the true IPC is known."""

import pytest
from pytest import approx

pytestmark = [pytest.mark.vm, pytest.mark.arm64]


@pytest.mark.parametrize("shift", [0, 1, 2])
def test_ipc_is_right_from_bpf_to_stat(new_guest, shift):
    box = new_guest(cpu=f"cortex-a57,pmu=on -icount shift={shift}")
    box.compile("spinner.c", "-static")
    box.run("$RECORD -e cycles,instructions -c 2000000 -- ./spinner 0.4")
    ipc = approx(0.5**shift, rel=0.05)
    counters = box.archive.rows("process", "comm")["spinner"]["counters"]
    assert counters["ipc"]["value"] == ipc
    box.archive.profile("--event", "cycles").expect(r"^spinner;_start;.*;main;outer;inner")
    hottest = box.archive.report()["rows"][0]
    assert hottest["symbol"] == "inner" and hottest["counters"]["ipc"]["value"] == ipc
    print(counters["ipc"], hottest["counters"]["ipc"])
