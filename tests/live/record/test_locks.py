import re

import format_spec
import pytest
from profiles import Archive

pytestmark = pytest.mark.alone


@pytest.fixture(autouse=True)
def tracepoints(box):
    if not box.has_symbol("contention_begin"):
        pytest.skip("this kernel lacks the lock tracepoints, which came in Linux 5.19")


def waits_in(archive, *flags):
    return archive.json("locks", *flags)["waits"]


def record_beside_perf(box, flags, workload):
    """Returns perf's count of the same run's waits."""
    box.compile("incidents.c", "-pthread")
    box.run(f"""
        unshare -m sh -c "mount -t tracefs none /sys/kernel/tracing
            $RECORD --locks {flags} -- perf stat -x, -o count -e lock:contention_begin {workload}"
    """)
    counted = int(re.search(r"^(\d+),", (box.path / "count").read_text(), re.MULTILINE)[1])
    if "flock" in workload and counted < 1000:
        pytest.skip("this kernel's spinlocks raise no event with so few CPUs")
    return counted


@pytest.mark.parametrize("case", ["flock", "pipe"])
def test_without_a_budget_every_wait_that_perf_counts_is_traced(box, case):
    counted = record_beside_perf(box, "--lock-budget none", f"./incidents {case} 1")
    waits = waits_in(box.archive, "--comm", "incidents")
    traced = sum(row["traced"] for row in waits["rows"])
    print(f"{case}: traced {traced}, perf {counted}, lost {waits['lost']}")
    assert counted > 200 and traced == pytest.approx(counted, rel=0.05)
    assert traced == sum(row["waits"] for row in waits["rows"])
    most = max(waits["rows"], key=lambda row: row["waits"])
    assert most["type"].startswith({"flock": "spinlock", "pipe": "mutex-"}[case])
    assert case in most["callers"][0]["name"]


def test_a_storm_is_sampled_within_the_budget_and_scaled_up(box):
    counted = record_beside_perf(box, "--lock-budget 1000", "./incidents pipe 3")
    rows = waits_in(box.archive, "--comm", "incidents")["rows"]
    # Two threads for up to four seconds, and the second in which a storm starts overshoots.
    assert sum(row["traced"] for row in rows) < 1000 * 2 * (4 + 3)
    scaled = sum(row["waits"] for row in rows)
    print(f"scaled up to {scaled}, perf {counted}")
    # A storm is traced in one window of each half second, and its rate is not even.
    assert counted / 2 < scaled < 2 * counted


@pytest.mark.portable
def test_a_traced_wait_has_its_type_name_and_caller(box):
    box.compile("incidents.c", "-pthread")
    box.run("$RECORD --locks -- bash -c './incidents pipe 1 4; ./incidents mmap 1 4'")
    rows = waits_in(box.archive, "--by", "stack", "--comm", "incidents")["rows"]
    piped = next(row for row in rows if "pipe_write" in row["callers"][0]["name"])
    assert piped["through"][0]["name"] == "write()"
    assert re.search(r";vfs_write;\w*pipe_write;", piped["stacks"][0]["name"])
    slept = [row for row in rows if row["name"] == "mm->mmap_lock"]
    assert slept and {row["type"] for row in slept} <= {"rwsem-read", "rwsem-write"}
    for row in rows:
        assert 0 < row["p50_ns"] <= row["p90_ns"] <= row["p99_ns"] <= row["max_ns"] < 10**10
    profile = box.archive.profile("-e", "lock-wait", "--comm", "incidents")
    profile.expect(r"^incidents;\[incomplete:kernel-only\];.*;\[[-a-z]+(:.*)?\]_\[k\]$", 0.95)
    profile.expect_none("bpf_")


def test_waits_outside_the_scope_are_left_out_and_a_bundle_keeps_the_rest(box):
    box.compile("incidents.c", "-pthread")
    box.run("""
        cp incidents other; ./other pipe 2.5 & other=$!
        $RECORD --locks -- ./incidents pipe 1 3; wait $other
    """)
    rows = waits_in(box.archive)["rows"]
    assert "other" not in {process["name"] for row in rows for process in row["processes"]}
    for flags in ([], ["--redact"]):
        box.archive.read("bundle", *flags, "-o", box.path / "bundle")
        bundled = waits_in(Archive(box.path / "bundle"))["rows"]
        for key in ("waits", "total_ns", "max_ns", "type"):
            assert [row[key] for row in bundled] == [row[key] for row in rows] != []
    events = {
        part.summary["event"] for part in format_spec.read((box.path / "bundle").read_bytes())
    }
    assert events == {"cpu-clock", "lock-wait"}


def test_auto_arms_at_a_jump_for_a_while_and_then_rests(box):
    box.compile("incidents.c", "-pthread")
    result = box.run("""
        $RECORD --locks=auto --lock-time 1500ms --lock-cooldown 1m --drain 1s -- sh -c '
            sleep 1.5; ./incidents pipe 5'
    """)
    assert result.stderr.count("tracing locks for") == 1
    waits, start = waits_in(box.archive), float(result.stdout.split()[0])
    assert 1.5 < waits["traced_seconds"] < 2.5
    assert "pipe" in waits["rows"][0]["callers"][0]["name"]
    assert waits_in(box.archive, "--until", f"@{int(start)}") is None
