"""Waiting time, against what programs measure themselves and what the kernel counts."""

import pytest
from incidents import LIMITED_CGROUP, second_of
from profiles import Profile

pytestmark = pytest.mark.waits

PROGRAMS = {
    "c": ("$CC -O2 -fomit-frame-pointer $WORKLOADS/waits/shares.c -o shares", "./shares"),
    "python": ("", "/usr/bin/python3 $WORKLOADS/waits/shares.py"),
    "java": ("javac -d . $WORKLOADS/waits/Shares.java", "java Shares"),
}
EVERYTHING = "--time", "wall", "--idle"


def recorded_seconds(stat):
    return second_of(stat["until"]) - second_of(stat["since"])


def threads_of(box):
    return box.archive.stat(*EVERYTHING, "--by", "thread")["rows"]


@pytest.mark.alone
@pytest.mark.parametrize(
    ("language", "seconds", "points"),
    [("c", 6, 9), *(pytest.param(name, 60, 3, marks=pytest.mark.long) for name in PROGRAMS)],
)
def test_known_shares_of_running_sleeping_locking_and_syncing(
    box, report, language, seconds, points
):
    build, command = PROGRAMS[language]
    box.prepare(build)
    output = box.run(f"$RECORD -F 99 -- {command} {seconds}", timeout=200).stdout
    spent = {name: float(time) for name, time in map(str.split, output.splitlines())}
    wall = box.archive.profile("--time", "wall", weight="wall-time")
    own = wall.only(rf"[;.]({'|'.join(spent)})(?![a-z])")
    errors = [
        100 * (own.share(rf"[;.]{name}(?![a-z])") - time / sum(spent.values()))
        for name, time in spent.items()
    ]
    whole = 1 - own.share(r"\[incomplete")
    report(
        f"{language}, {seconds} s: shares are off by {max(map(abs, errors)):.1f} points at most, "
        f"the sum is {own.total / 1e9 / sum(spent.values()):.1%}, and {whole:.1%} is whole"
    )
    assert max(map(abs, errors)) <= points, errors
    assert own.total / 1e9 == pytest.approx(sum(spent.values()), rel=points / 100)
    assert whole >= 0.97
    for name, leaf in {"sleeping": "idle: timer", "locking": "blocked: lock"}.items():
        own.only(rf"[;.]{name}(?![a-z])").expect(rf"\[{leaf}\]$")
    assert Profile(own.only("syncing").lines).share(r"\[blocked: disk\]$") > 0.1


@pytest.mark.portable
@pytest.mark.parametrize("budget", [pytest.param("1%", marks=pytest.mark.long), "0.03%"])
def test_time_in_the_run_queue_is_the_kernel_s_at_any_rate(box, report, budget):
    box.compile("waits/threads.c", "-pthread")
    seconds = 4 * box.machine.slowdown
    # A thread's time after its last visit is not known, so the threads outlive the recording.
    output = box.run(f"""
        taskset -c 0 ./threads crowd 1000 3 & program=$!
        trap 'kill $program' EXIT
        start --waits {budget} --pid $program
        cat /proc/$program/task/*/schedstat; date +%s.%N
        sleep {seconds}
        cat /proc/$program/task/*/schedstat; date +%s.%N
        kill -INT $recorder; wait $recorder
    """).stdout.splitlines()
    before, after = ([line.split() for line in half] for half in (output[:5], output[5:]))
    queued = sum(int(b[1]) - int(a[1]) for a, b in zip(before[:4], after[:4], strict=True)) / 1e9
    elapsed = float(after[4][0]) - float(before[4][0])
    stat = box.archive.stat(*EVERYTHING, "--by", "thread")
    rows, recorded = stat["rows"], recorded_seconds(stat)
    ratio = sum(row["queued_seconds"] for row in rows) / recorded / (queued / elapsed)
    furthest = max(abs(row["seconds"] / recorded - 1) for row in rows)
    report(f"At {budget}: {ratio:.1%} of schedstat's queued time; wall time is {furthest:.1%} off")
    assert len(rows) == 4
    assert ratio == pytest.approx(1, abs=0.2 if box.machine.is_guest else 0.1)
    # The timer of an emulated machine misses much of the CPU time.
    assert box.machine.is_guest or furthest < 0.1


@pytest.mark.portable
def test_throttled_time_is_that_of_cpu_stat(box, report):
    box.compile("waits/threads.c", "-pthread")
    output = box.run(f"""{LIMITED_CGROUP}
        taskset -c 0 ./threads crowd 1000 1 & program=$!
        trap 'kill $program; wait; rmdir $limited' EXIT
        echo $program >$limited/cgroup.procs
        start --waits 5% --pid $program
        count() {{ echo $(date +%s.%N) $(grep -E '^throttled_(time|usec)' $limited/cpu.stat); }}
        count; sleep {3 * box.machine.slowdown}; count
        kill -INT $recorder; wait $recorder
    """).stdout
    (start, name, before), (end, _, after) = map(str.split, output.splitlines())
    throttled = (int(after) - int(before)) / (1e6 if name == "throttled_usec" else 1e9)
    stat = box.archive.stat(*EVERYTHING)
    share = stat["rows"][0]["throttled_seconds"] / recorded_seconds(stat)
    ratio = share / (throttled / (float(end) - float(start)))
    report(f"Throttled time is {ratio:.1%} of cpu.stat's")
    assert ratio == pytest.approx(1, abs=0.2)
    waits = box.archive.profile("--time", "wait", weight="wait-time")
    waits.only("CPU quota").expect(r";crowd;", 0.8)


def test_threads_that_live_for_about_one_round_weigh_what_they_waited(box):
    box.compile("waits/threads.c", "-pthread")
    slept = float(box.run("$RECORD --waits 5% -- ./threads brief 4 8").stdout)
    waits = box.archive.profile("--time", "wait", weight="wait-time").only(";nap;.*blocked: lock")
    assert waits.total / 1e9 == pytest.approx(slept, rel=0.2)


def test_one_switch_into_another_wait_is_never_missed(box):
    """Each process's state and its count of switches both go up by one."""
    box.run(
        """
        $RECORD --waits 5% -- sh -c '
            for each in $(seq 40); do sleep 60 & all="$all $!"; done
            sleep 1.5; kill -STOP $all; sleep 1.5; kill -KILL $all'
        """
    )
    stopped = box.archive.stat(*EVERYTHING, "--by", "thread", "--limit=0", "--match", ": stopped")
    assert sum(row["seconds"] > 0.5 for row in stopped["rows"]) == 40


@pytest.mark.long
def test_a_wait_goes_on_across_minutes_and_a_long_one_for_a_reply_turns_idle(box):
    box.compile("waits/reasons.c", "-pthread")
    box.run("$RECORD --duration 70s -- ./reasons", timeout=200)
    rows = {row["comm"]: row for row in threads_of(box)}
    for name in ("timer", "lock", "reply", "stopped"):
        assert rows[name]["seconds"] == pytest.approx(70, rel=0.01), name
    assert rows["lock"]["blocked_seconds"] == pytest.approx(70, rel=0.01)
    assert rows["reply"]["blocked_seconds"] == pytest.approx(30, abs=1)
    timeline = box.archive.json("timeline", "--time", "wait", "--comm", "lock", "--interval", "1s")
    assert timeline["total"]["values"][2:-2] == pytest.approx(
        [1] * (len(timeline["times"]) - 4), abs=0.01
    )
