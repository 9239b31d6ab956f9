"""--max-cpu and --max-memory."""

import re

import format_spec
import pytest


def summaries_of(box):
    files = box.archive.files()
    return [each.summary for file in files for each in format_spec.read(file.read_bytes())]


def notes_of(box):
    return " ".join(note["text"] for summary in summaries_of(box) for note in summary["notes"])


def test_past_its_cpu_budget_the_rate_falls_and_cpu_time_stays_right(box):
    box.compile("timing.c")
    # At this rate, 1.5% of one CPU is 0.75 us a sample: half of what a fast machine takes.
    budget = 1.5 / int(box.run("getconf _NPROCESSORS_ONLN").stdout)
    result = box.run(f"$RECORD -F 20000 --drain 400ms --max-cpu {budget}% -- ./timing split 6")

    samples, cpu_time = (box.archive.profile(weight=weight) for weight in ("samples", "cpu"))
    used = float(result.stdout.split()[0])
    assert cpu_time.total / 1e9 == pytest.approx(used, rel=0.15)
    assert cpu_time.share("three_parts") == pytest.approx(0.75, abs=0.1)
    assert samples.total < 0.8 * 20000 * used
    for told in (result.stderr, box.archive.read("report").stderr):
        assert "lowered to keep within --max-cpu" in told


def test_a_lowered_rate_is_not_round_and_events_that_cannot_slow_claim_nothing(box):
    box.compile("timing.c")
    flags = "--drain 200ms --max-cpu 0.001%"
    box.run(f"$RECORD {flags} -e page-faults -- ./timing split 1.6")
    assert "keep within" not in notes_of(box)
    box.run(f"$RECORD {flags} -- ./timing split 1.8")
    period = max(summary["period"] for summary in summaries_of(box))
    assert period == pytest.approx(1e9 / 5, rel=0.02) and period % 1_000_000


def test_within_its_budgets_nothing_changes(box):
    box.compile("timing.c")
    result = box.run("$RECORD --drain 300ms --max-cpu 50 --max-memory 1G -- ./timing split 2")
    assert box.archive.profile().total == pytest.approx(251 * 2, rel=0.2)
    assert "keep within" not in result.stderr + notes_of(box)


def least_memory(box, flags=""):
    refusal = box.run(f"$RECORD {flags} --max-memory 1M -- touch ran", status=2).stderr
    assert not (box.path / "ran").exists()
    return int(re.search(r"--max-memory must be at least (\d+)M", refusal)[1])


# The pages of mapped indexes come and go between drains, so they are left out.
MEASURE = """
    maps=$(cat /proc/$PPID/fdinfo/* 2>/dev/null | awk '/^memlock:/ { n += $2 } END { print n }')
    echo $((maps + 1024 * $(awk '/^RssAnon/ { print $2 }' /proc/$PPID/status))) >>memory
"""


def test_past_its_memory_budget_tables_are_evicted_and_a_newcomer_unwinds(box):
    """Each copy has an unwind table of 1.6 MB."""
    box.compile_large_spinner(200_000)
    box.compile("spinner.c")
    (box.path / "work").write_text(
        f"""for n in $(seq 20); do cp large copy$n; ./copy$n 0.15; {MEASURE} done
        sleep 0.5; ./spinner 1"""
    )
    limit = least_memory(box, "--drain 100ms")
    box.run(f"$RECORD --drain 100ms --max-memory {limit}M -- bash work")

    assert max(map(int, (box.path / "memory").read_text().split())) < limit << 20
    assert "evicted or left out to keep within --max-memory" in notes_of(box)
    box.archive.profile("--comm=spinner").expect("_start;.*main;outer;inner", 0.8)
