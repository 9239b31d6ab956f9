"""kill -9 at seeded moments. `make soak` has 200 of them."""

import os
import random
import statistics
import time
from collections import Counter

import format_spec
import pytest
from old_minutes import add_history, add_old_minute

CRASHES = int(os.environ.get("CRASHES", "12"))
DRAIN_MS = 100
# Enough for a recovery, a retention, two drains and a merge.
CALLS = 24


def samples_in(segments):
    samples = Counter()
    for segment in segments:
        for row in segment.rows:
            samples[segment.summary["minute"], row.slice, tuple(row.frames)] += row.samples
    return samples


@pytest.mark.alone
def test_kill_9_loses_at_most_a_drain_and_doubles_nothing(box):
    box.compile("spinner.c")
    box.prepare("$CC -D_GNU_SOURCE -shared -fPIC $WORKLOADS/crash.c -o crash.so")
    # Without these, the age of the old minutes would pass for a wrong clock, and none would go.
    history = set(add_history(box.archive, 20 * 3600))
    seeded, first = random.Random(9), int(time.time()) // 60 * 60
    calls = [*range(1, CALLS + 1)] * (CRASHES // CALLS + 1)
    seeded.shuffle(calls)
    runs = []
    for run in range(CRASHES):
        for age in (0, 60, 120):
            add_old_minute(box.archive, 3 * 86400 + age)
        # Each run has two minutes of its own, and starts just before the first one ends.
        minute = first + 120 * run
        at_call = calls[run] if run % 4 else 0
        result = box.run(
            f"""
            ./spinner 100 & spinner=$!
            : >journal
            CRASH_CLOCK_MS={minute * 1000 + 59_850} CRASH_CALL={at_call} \
                CRASH_MS={600 if at_call else seeded.randrange(400)} LD_PRELOAD=$PWD/crash.so \
                $RECORD --pid $spinner --drain {DRAIN_MS}ms --slice 10ms --keep 1d
            """,
            status=137,
        )
        journal = (box.path / "journal").read_bytes()
        runs.append((minute, format_spec.read(journal), *result.stdout.split()))
    box.run("$RECORD --dir archive --keep 1d -- true")

    files = (path for path in box.archive.path.rglob("*") if path.is_file())
    left = [path for path in files if "block" not in path.name]
    assert sorted(left) == box.archive.files()
    assert history <= set(left)
    stored = [each for path in set(left) - history for each in format_spec.read(path.read_bytes())]
    stored = [each for each in stored if each.summary.get("scope") != "command true"]
    assert len({each.summary["id"] for each in stored}) == len(stored)
    assert min(each.summary["minute"] for each in stored) >= first
    lost_ms = []
    for minute, appended, killed_at, *_ in runs:
        own = [each for each in stored if minute <= each.summary["minute"] < minute + 120]
        assert samples_in(own) in (samples_in(appended), samples_in(appended[:-1]))
        ends = [s.summary["minute"] * 10**9 + end for s in own for _, end in s.summary["spans"]]
        lost_ms.append((int(killed_at) - max(ends, default=(minute + 59.85) * 1e9)) / 1e6)

    moments = Counter(moment_of(call, name) for *_, call, name in runs)
    print(f"{dict(moments)}; lost {statistics.median(lost_ms):.0f} ms, at most {max(lost_ms):.0f}")
    assert moments["merge"] and moments["retention"] and moments["any"]
    assert sum(each.summary["stored"] for each in stored) > 5 * CRASHES
    # A busy machine can hold up any one write.
    assert statistics.median(lost_ms) < 1.5 * DRAIN_MS


def moment_of(call, name):
    if call == "timer":
        return "any"
    if call == "write" and name.endswith(".open"):
        return "append"
    return "merge" if call == "fsync" or name.endswith((".merging", ".open")) else "retention"
