"""Counts beside the stacks: whose they are, and what is said when there is no PMU."""

import json
import statistics

import pytest
from pytest import approx

# It shares the first CPU with what is recorded, faults all the time, and is out of scope.
NEIGHBOUR = "taskset -c 0 ./timing faults 60 neighbour & trap 'kill %1' EXIT"


def record_beside_a_neighbour(box, flags, commands):
    """Each command prints its CPU time and page faults, from getrusage. Gives those and stat's."""
    box.compile("timing.c")
    jobs = [
        f"./timing {command} >{name} & echo $! >{name}.pid;" for name, command in commands.items()
    ]
    box.run(f"{NEIGHBOUR}\n$RECORD {flags} -- taskset -c 0 bash -c '{''.join(jobs)} wait'")
    assert "neighbour" not in box.archive.rows("process", "comm")
    rows = box.archive.rows("process", "pid")
    for name in commands:
        seconds, faults = (box.path / name).read_text().split()
        pid = int((box.path / f"{name}.pid").read_text())
        yield name, rows[pid]["counters"], float(seconds), int(faults)


def why_no_ipc(box, names=("cycles", "instructions")):
    """None on a machine whose PMU counts."""
    events = json.loads(box.run("$FLAMELOG doctor --events --json").stdout)["events"]
    needed = [event for event in events if event["name"] in names]
    return next((event["reason"] for event in needed if not event["can_count"]), None)


@pytest.mark.portable
def test_page_faults_on_a_shared_cpu_are_each_process_s_own(box):
    flags = "" if why_no_ipc(box, ["cycles"]) else "--counters page-faults"
    commands = {"faulting": "faults 0.4", "quiet": "split 0.4", "brief": "faults 0.001"}
    for name, counters, _, faults in record_beside_a_neighbour(box, flags, commands):
        # A process still faults a few times after it has asked for its count.
        assert counters["page-faults"]["value"] == approx(faults, rel=0.02, abs=15), name
        assert not counters["page-faults"]["mixed"]


@pytest.mark.alone
@pytest.mark.portable
@pytest.mark.parametrize(("flags", "error"), [("", 0.3), ("--exact-counters", 0.03)])
def test_a_cpu_s_counter_is_shared_out_by_who_ran(box, flags, error):
    """These two counters are read as the PMU's are, and unlike those have a known value."""
    flags += " --counters cpu-clock,page-faults:u"
    commands = {"faulting": "faults 0.5", "quiet": "split 0.5"}
    for name, counters, seconds, faults in record_beside_a_neighbour(box, flags, commands):
        assert counters["page-faults:u"]["value"] == approx(faults, rel=error, abs=100), name
        # Only the clock runs on while a hypervisor has taken the CPU away.
        assert 1 - error < counters["cpu-clock"]["value"] / 1e9 / seconds < 1.5, name


@pytest.mark.portable
def test_each_cpu_s_switches_are_the_kernel_s_and_take_no_perf_event(box):
    box.compile("ping_pong.c")
    output = box.run("""
        sleep 99 & trap 'kill %1' EXIT
        awk '/^ctxt/ {print $2}' /proc/stat
        start --counters context-switches --waits none --pid $!
        taskset -c 0 ./ping_pong 5000 >/dev/null
        ls -l /proc/$recorder/fd | grep -c perf_event; getconf _NPROCESSORS_ONLN
        kill $recorder; wait $recorder
        awk '/^ctxt/ {print $2}' /proc/stat
    """).stdout
    before, events, cpus, after = map(int, output.split())
    rows = box.archive.rows("cpu", "cpu")
    counts = {cpu: row["counters"]["context-switches"]["value"] for cpu, row in rows.items()}
    assert 10_000 <= counts[0] <= sum(counts.values()) <= after - before
    # Each CPU has its timer, and the event that tells of new BPF programs.
    assert events == 2 * cpus


@pytest.mark.alone
def test_counts_of_threads_that_switch_very_often_are_estimated_well(box):
    box.compile("ping_pong.c")
    box.compile("timing.c")
    counters = "context-switches,context-switches:k"
    box.run(f"{NEIGHBOUR}\n$RECORD --counters {counters} -- taskset -c 0 ./ping_pong 400000")
    rows = [row["counters"] for row in box.archive.stat("--by", "process")["rows"]]
    assert len(rows) == 2
    for row in rows:
        assert row["context-switches"]["value"] == approx(400000, rel=0.1)
        assert row["context-switches:k"]["value"] == approx(400000, rel=0.3)


def test_a_running_process_gives_only_what_it_counted_during_the_recording(box):
    box.run("""
        mkfifo go done
        python3 -c '
import mmap, resource
def touch(pages):
    memory = mmap.mmap(-1, pages * 4096)
    for page in range(pages):
        memory[page * 4096] = 1
touch(20000)
open("done", "w").close()
open("go").close()
before = resource.getrusage(0).ru_minflt
touch(1000)
print(resource.getrusage(0).ru_minflt - before, flush=True)
open("done", "w").close()
open("go").close()' >faults &
        worker=$!
        cat done
        start --pid $worker --counters page-faults -F 1
        : >go
        cat done
        kill $recorder
        wait $recorder
        : >go
    """)
    counted = box.archive.stat("--by", "process")["rows"][0]["counters"]["page-faults"]["value"]
    assert counted == approx(int((box.path / "faults").read_text()), rel=0.05)


def test_a_storm_of_short_processes_keeps_its_total(box):
    script = "for i in $(seq 1500); do /bin/true; done; cat /proc/$$/stat"
    result = box.run(f"$RECORD --counters minor-faults --drain 1m -- sh -c '{script}'")
    own, children = map(int, result.stdout.split()[9:11])
    assert box.archive.profile(weight="minor-faults").total == approx(own + children, rel=0.02)
    assert 0 not in box.archive.rows("process", "pid")


@pytest.mark.alone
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


@pytest.mark.alone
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
