"""Every reader names a damaged minute, also where it is the archive's first or last."""

import os
import subprocess
from contextlib import closing

import pytest
from known_archive import FIRST_MINUTE, add_minute, each_second, row, seconds
from machines import FLAMELOG
from terminal import Terminal

UNTIL = ("--until", f"@{FIRST_MINUTE + 3600}")
READERS = [
    "timeline",
    "timeline --json",
    "timeline --bursts",
    "timeline --metric cpu.usr",
    "timeline --metric cpu.steal",
    "explain",
    "explain --json",
    "report",
    "flame -o /dev/null",
    "export",
    "locks",
    "annotate main",
    "stat",
    "stat --vitals",
    "bundle -o /dev/null",
    f"diff --at @{FIRST_MINUTE + 120}",
]


@pytest.fixture
def minutes(empty):
    rows = [row("db;main", 5, slice=second) for second in range(60)]
    vitals = [each_second("cpu.usr", "0", lambda _: 0.05)]
    return [add_minute(empty, rows, vitals, number=number) for number in range(5)]


@pytest.mark.parametrize("end", [0, -1])
def test_every_reader_warns(empty, minutes, end):
    minutes[end].write_bytes(minutes[end].read_bytes()[:-9])
    for reader in READERS:
        command = [*reader.split(), *(UNTIL if "explain" in reader else ())]
        assert f"{minutes[end]} is truncated" in empty.read(*command, status=None).stderr, reader


def test_the_api_warns(empty, minutes, serve):
    minutes[0].write_bytes(b"")
    assert b"is empty" in serve(empty).get("/api/timeline").body


def test_a_reader_that_is_left_with_nothing_names_the_cause(empty, minutes):
    minutes[2].write_bytes(b"")
    assert "is empty" in empty.read("explain", *seconds(120, 180), status=1).stderr
    for minute in minutes:
        minute.write_bytes(b"")
    assert "is empty" in empty.read("explain", *UNTIL, status=1).stderr


def test_a_bundle_warns_of_its_baseline(empty, minutes):
    minutes[0].write_bytes(b"")
    assert "is empty" in empty.read("bundle", *seconds(120, 180), "-o", "/dev/null").stderr


def test_top_warns_on_every_page(empty, minutes, tmp_path):
    minutes[-1].write_bytes(b"")
    with closing(Terminal(tmp_path, f"cd {empty.path}; {FLAMELOG} top --dir .")) as terminal:
        terminal.expect("is empty")
        terminal.press("Tab")
        terminal.expect("0 in all.*is empty")


def test_a_first_day_that_cannot_be_listed(empty, minutes):
    add_minute(empty, number=-1440).parent.chmod(0)
    powerless = ["setpriv", "--bounding-set=-all"] * (os.geteuid() == 0)
    command = [*powerless, FLAMELOG, "timeline", "--dir", empty.path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "Permission denied" in result.stderr
