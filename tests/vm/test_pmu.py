"""QEMU's -icount gives each instruction 2^shift cycles, so the true IPC is known."""

import format_spec
import pytest
from pytest import approx

pytestmark = [pytest.mark.vm, pytest.mark.arm64]


@pytest.mark.parametrize("shift", [0, 1, 2])
def test_ipc_is_right_from_bpf_to_stat(new_guest, shift):
    # While the emulator ran a second CPU, the first's overflows would merge into one sample.
    box = new_guest(cpu=f"cortex-a57,pmu=on -icount shift={shift}", cpus=1)
    box.compile("timing.c", "-static")
    box.run("$RECORD -e cycles,instructions -c 1000000 -- ./timing split 0.3")
    ipc = box.archive.rows("process", "comm")["timing"]["counters"]["ipc"]["value"]
    print(f"IPC {ipc}")
    assert ipc == approx(0.5**shift, rel=0.02)
    box.archive.profile("--event", "cycles").expect(r"^timing;_start;.*;main;split;", share=0.8)
    hottest = box.archive.report()["rows"][0]
    assert hottest["symbol"] == "three_parts"
    print(f"IPC of one function {hottest['counters']['ipc']['value']}")
    # This one rests on as few as 60 samples.
    assert hottest["counters"]["ipc"]["value"] == approx(0.5**shift, rel=0.25)

    box.run("rm -r archive; $RECORD -- ./timing split 0.1")
    by_default = box.archive.rows("process", "comm")["timing"]["counters"]["ipc"]["value"]
    assert by_default == approx(0.5**shift, rel=0.02)


def test_instructions_on_a_shared_cpu_are_the_process_s_own(new_guest):
    box = new_guest(cpu="cortex-a57,pmu=on -icount shift=1", cpus=1)
    box.compile("timing.c", "-static")
    # Starting over 9p is a storm of switches, which makes the next second's counts estimates.
    # So the recorder gets time to calm down, and the programs run from the guest's own memory.
    box.run("""
        cp timing /tmp; mkfifo /tmp/go; { read </tmp/go; exec /tmp/timing split 9 neighbour; } &
        $RECORD -F 19 -- bash -c 'sleep 2.5; echo >/tmp/go; /tmp/timing split 0.3 >/tmp/used; true'
        kill $!; cp /tmp/used .
    """)
    counted = box.archive.rows("process", "comm")["timing"]["counters"]["instructions"]["value"]
    assert counted == approx(float((box.path / "used").read_text().split()[0]) * 1e9 / 2, rel=0.05)


def test_more_counters_than_the_pmu_has_are_scaled(new_guest):
    box = new_guest(cpu="cortex-a57,pmu=on -icount shift=1", cpus=1)
    box.compile("timing.c", "-static")
    # This PMU has six counters, and one for cycles.
    counters = "cycles,instructions,cycles:u,instructions:u,r08,r11,r08:u,r11:u"
    box.run(f"$RECORD --counters {counters} -- ./timing split 1")
    summary = format_spec.read(box.archive.files()[0].read_bytes())[0].summary
    assert all(0 < each["running_ns"] < each["enabled_ns"] for each in summary["counters"][2:])
    ipc = box.archive.rows("process", "comm")["timing"]["counters"]["ipc"]["value"]
    assert ipc == approx(0.5, rel=0.1)
    assert "scaled" in box.archive.read("stat").stderr
