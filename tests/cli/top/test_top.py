"""top on an archive, in tmux."""

from contextlib import closing

import pytest
from format_spec import COUNT
from known_archive import POD, add_minute, pod_vitals, row, whole_minute
from machines import FLAMELOG
from profiles import flamelog
from terminal import Terminal

LONG_NAME = "std::" + "漢字very_long_" * 12


@pytest.fixture
def top(empty, tmp_path):
    db = {"pid": 10, "tid": 11, "cgroup": POD}
    rows = [row("db;main;load;earlier", 50, slice=45, counters=[100, 100], **db)]
    rows.append(row("db;main;query;latest", 500, slice=55, counters=[4000, 1000], **db))
    rows.append(row(f"web;{LONG_NAME}", 100, slice=55, pid=20, tid=20, counters=[100, 200]))
    rows += [
        row(f"web;small_{n:02}", 1, slice=55, pid=20, tid=20, counters=[1, 1]) for n in range(50)
    ]
    vitals = [*pod_vitals(POD, "db-0"), whole_minute("cgroup.usage", POD, COUNT, 30 * 10**9)]
    add_minute(empty, rows, vitals, ["cycles", "instructions"])
    with closing(Terminal(tmp_path, f"{FLAMELOG} top --dir {empty.path}")) as terminal:
        terminal.expect("latest.*q quit")
        yield terminal


def test_it_fits_80_by_24_and_follows_a_resize(top):
    lines = top.expect("03:12:50 to 03:13:00")
    assert len(lines) == 24 and "q quit" in lines[23]
    assert lines[3].split() == ["76.92%", "76.92%", "0.25", "db", "[.]", "latest"]
    assert "[.] 漢字very_long" in lines[4] and "small_00" in lines[5]

    top.resize(250, 70)
    assert "q quit" in top.expect(f"{LONG_NAME}.*small_49.*q quit")[69]
    top.resize(20, 4)
    top.expect(r"\A[^\n]*past[^\n]*\n[^\n]*\n[^\n]*\n[^\n]*time[^\n]*\n\Z")
    top.resize(80, 24)
    assert top.expect("latest.*small_16.*q quit") == lines
    top.press("q")
    top.expect("status 0")


def test_the_arrow_keys_step_through_time_and_scroll(top):
    top.press("Left")
    top.expect("03:12:40 to 03:12:50.*earlier")
    top.press("Left")
    top.expect("03:12:30 to 03:12:40.*No samples")
    top.press("Right", "Right", "+")
    top.expect("03:12:30 to 03:13:00 +30s.*latest.*earlier")
    top.press("NPage", "NPage", "NPage")
    top.expect("small_49")


def test_enter_goes_to_the_callers_and_back(top):
    top.press("Enter")
    top.expect(r"Callers of latest.*\[.\] latest\n.*\[.\] query\n.*\[.\] main\n")
    top.press("BSpace")
    top.expect("1 Functions.*small_00")


@pytest.mark.parametrize(
    ("key", "line", "scope"),
    [
        ("2", r"10 +50.0 .* 0.25 +db +db-0", "in process 10"),
        ("3", r"11 +50.0 .* 0.25 +db +db-0", "in thread 11"),
        ("4", r"500m .* 0.25 +shop/db-0", "in pod"),
    ],
)
def test_a_process_thread_or_pod_leads_to_its_functions(top, key, line, scope):
    top.press(key)
    top.expect(line)
    top.press("Enter")
    assert "small" not in "".join(top.expect(f"{scope}.*100.00%.*latest"))


def test_without_a_terminal_it_names_what_to_use(archive):
    assert "flamelog report" in flamelog("top", "--dir", archive.path, status=2).stderr
