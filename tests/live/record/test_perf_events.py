"""Sampling on other events than the clock."""

import json

import pytest
from pytest import approx

# A mount namespace of its own, so that the machine's mounts stay as they are.
WITH_TRACEFS = """unshare -m bash -c '
    [ -d /sys/kernel/tracing/events ] || mount -t tracefs none /sys/kernel/tracing
    exec "$@"' sh"""


@pytest.mark.portable
def test_each_event_is_a_profile_of_its_own(box):
    box.compile("timing.c")
    # Ticks are dropped inside the program that each fault runs, which an emulator makes slow.
    # So the clock is judged on a process that hardly faults.
    both = "./timing faults 2; ./timing split 3 steady & wait"
    result = box.run(f"$RECORD -e cpu-clock,page-faults -- bash -c '{both}'")
    _, faults, seconds, _ = map(float, result.stdout.split())
    clock = box.archive.profile("--comm=steady", weight="cpu")
    by_faults = box.archive.profile("--comm=timing", "--event=page-faults", weight="page-faults")
    assert clock.total == approx(seconds * 1e9, rel=0.25)
    assert by_faults.total == approx(faults, rel=0.25)
    by_faults.user_part().expect(r";main;touch_pages$", share=0.8)
    assert box.archive.report("--event", "page-faults")["event"] == "page-faults"


def test_a_fixed_period_takes_every_nth_event(box):
    box.compile("timing.c")
    faults = int(box.run("$RECORD -e page-faults -c 1000 -- ./timing faults 1").stdout.split()[1])
    assert box.archive.profile().total == approx(faults / 1000, rel=0.05, abs=3)
    assert box.archive.profile(weight="page-faults").total == 1000 * box.archive.profile().total


def test_modifiers_keep_user_and_kernel_time_apart(box):
    box.compile("timing.c")
    box.run("$RECORD -e cpu-clock:u,cpu-clock:k -- ./timing faults 2")
    box.archive.profile("--event", "cpu-clock:k").expect(r"_\[k\]$", share=1)
    user = box.archive.profile("--event", "cpu-clock:u")
    assert user.total and not user.only(r"_\[k\]").total


@pytest.mark.portable
@pytest.mark.parametrize("event", ["syscalls:sys_enter_write", "sched:sched_switch"])
def test_a_tracepoint_gives_the_stacks_that_reach_it(box, event):
    box.compile("ping_pong.c")
    box.run(f"{WITH_TRACEFS} taskset -c 0 $RECORD -e {event} -c 50 -- ./ping_pong 2500")
    profile = box.archive.profile(weight=event)
    profile.expect(r"^ping_pong;_start;.*;main;answer;")
    assert 5000 * 0.7 < profile.total < 5000 * 1.5


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-e bogus", "there is no such event"),
        ("-e sched:bogus", "no tracepoint bogus"),
        ("-e lock:contention_begin", "could deadlock the host"),
        ("-e cpu-clock:x", "cpu-clock:x"),
    ],
)
def test_an_event_that_cannot_be_sampled_is_refused_with_the_cause(box, flags, cause):
    result = box.run(f"{WITH_TRACEFS} $RECORD {flags} -- touch ran", status=None)
    assert result.returncode in (1, 2) and cause in result.stderr
    assert not (box.path / "ran").exists()


def test_doctor_lists_the_events_that_perf_can_count(box):
    listed = json.loads(box.run("$FLAMELOG doctor --events --json").stdout)["events"]
    events = {event["name"]: event for event in listed}
    for name in ("cycles", "instructions", "branch-misses", "page-faults", "context-switches"):
        by_perf = box.run(f"perf stat -x, -e {name} true", status=None).stderr.split(",")[0]
        assert events[name]["can_count"] == by_perf.isdigit(), name
        assert events[name]["can_count"] or events[name]["reason"]
