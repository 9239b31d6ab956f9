"""Counts beside the stacks: whose they are, and what is said when there is no PMU."""

import json
import statistics

import pytest
from pytest import approx

# Each process reports its own page faults, from getrusage.
TWO_PROCESSES = """bash -c '
    taskset -c 0 ./timing faults {seconds} faulting >faulting.out &
    taskset -c {cpu} ./timing split {seconds} quiet >quiet.out
    wait'"""


def record_faults(box, flags, second_cpu, seconds):
    box.compile("timing.c")
    command = TWO_PROCESSES.format(cpu=second_cpu, seconds=seconds)
    box.run(f"$RECORD --counters page-faults {flags} -- {command}")
    rows = box.archive.rows("process", "comm")
    names = ("faulting", "quiet")
    counted = {name: rows[name]["counters"]["page-faults"] for name in names}
    truth = {name: int((box.path / f"{name}.out").read_text().split()[1]) for name in names}
    return counted, truth


def why_no_ipc(box):
    """None on a machine whose PMU counts."""
    events = json.loads(box.run("$FLAMELOG doctor --events --json").stdout)["events"]
    needed = [event for event in events if event["name"] in ("cycles", "instructions")]
    return next((event["reason"] for event in needed if not event["can_count"]), None)


@pytest.mark.portable
def test_exact_counts_on_a_shared_cpu_are_each_process_s_own(box):
    counted, truth = record_faults(box, "--exact-counters", 0, 4 if box.machine.is_guest else 1)
    for name, count in counted.items():
        # A process still faults a few times after it has asked for its count.
        assert count["value"] == approx(truth[name], rel=0.02, abs=25), name
        assert not count["mixed"]
    assert truth["faulting"] > 20 * truth["quiet"]


def test_counts_of_a_process_with_a_cpu_to_itself_are_its_own(box):
    counted, truth = record_faults(box, "--drain 1s", 1, 3)
    if (box.archive.rows("process", "comm")["faulting"]["wait"] or 0) > 5:
        pytest.skip("other work on this machine shared the CPU")
    assert counted["faulting"]["clean_share"] > 0.1
    assert counted["faulting"]["value"] == approx(truth["faulting"], rel=0.02)
    assert counted["quiet"]["value"] < 0.02 * truth["faulting"]


def test_counts_on_a_shared_cpu_are_shown_as_mixed(box):
    counted, _ = record_faults(box, "-F 49", 0, 1)
    assert counted["faulting"]["mixed"] and counted["quiet"]["mixed"]
    text = box.archive.read("stat", "--by", "process")
    assert "~" in next(line for line in text.stdout.splitlines() if "faulting" in line)
    assert "~ is mixed" in text.stdout + text.stderr


def test_a_loop_that_waits_for_memory_has_a_low_ipc(box):
    reason = why_no_ipc(box)
    if reason or box.machine.is_guest:
        pytest.skip(f"it needs a real PMU: {reason or 'this one is emulated'}")
    box.compile("cache_flush.c")
    box.run("$RECORD -e cycles,instructions -- ./cache_flush 4")
    rows = {row["symbol"]: row["counters"] for row in box.archive.report()["rows"]}
    assert rows["wait_for_memory"]["ipc"]["value"] < 0.2 < 0.8 < rows["compute"]["ipc"]["value"]


def test_without_a_pmu_ipc_is_not_available_and_the_reason_is_given(box):
    reason = why_no_ipc(box)
    if not reason:
        pytest.skip("this machine has a PMU")
    box.compile("cache_flush.c")
    box.record("./cache_flush $T").expect("wait_for_memory", share=0.3)
    for command in ("stat", "report"):
        result = box.archive.read(command)
        assert f"IPC is n/a: {reason}" in " ".join((result.stdout + result.stderr).split())
    assert "ipc" not in box.archive.stat()["rows"][0]["counters"]
    assert reason in box.run("$RECORD -e cycles -- true", status=1).stderr


def test_a_pmu_that_opens_and_never_counts_is_not_believed(box):
    box.compile("spinner.c")
    box.compile("dead_pmu.c", "-D_GNU_SOURCE -shared -fPIC", "dead_pmu.so")
    record = "LD_PRELOAD=./dead_pmu.so $RECORD"
    box.run(f"{record} -- ./spinner $T")
    stat = box.archive.stat()
    assert "opens but never counts" in stat["unavailable"]["ipc"]
    assert "page-faults" in stat["rows"][0]["counters"]
    assert "opens but never counts" in box.run(f"{record} -e cycles -- true", status=1).stderr


def test_stat_of_a_command_counts_as_getrusage_and_perf_do(box):
    box.compile("timing.c")
    box.compile("ping_pong.c")
    result = box.run("$FLAMELOG stat --repeat 3 --json -o runs.json -- ./timing faults 0.2")
    measures = json.loads((box.path / "runs.json").read_text())["measures"]
    truths = [int(line.split()[1]) for line in result.stdout.splitlines()]
    faults = measures["page-faults"]
    assert faults["values"] == approx(truths, rel=0.01, abs=50)
    assert faults["mean"] == approx(statistics.mean(faults["values"]), abs=1)
    assert faults["stddev"] == approx(statistics.stdev(faults["values"]), abs=1)

    box.run("""
        taskset -c 0 $FLAMELOG stat --json -o runs.json -- ./ping_pong 20000
        taskset -c 0 perf stat -x, -o perf.csv -e context-switches ./ping_pong 20000
    """)
    switches = json.loads((box.path / "runs.json").read_text())["measures"]["context-switches"]
    by_perf = int((box.path / "perf.csv").read_text().splitlines()[-1].split(",")[0])
    assert switches["mean"] == approx(by_perf, rel=0.1)


def test_stat_of_a_command_passes_on_its_status(box):
    assert "elapsed" in box.run("$FLAMELOG stat -- sh -c 'exit 3'", status=3).stdout
    assert "no-such-program" in box.run("$FLAMELOG stat -- no-such-program", status=127).stderr
