"""Times as people paste them. tests/unit/test_base_dates.c has those that need a fixed clock."""

import json
import os
import subprocess
import time
from datetime import datetime

import format_spec
import pytest
from known_archive import FIRST_MINUTE, add_file, row
from profiles import flamelog, parse_folded

BERLIN = {**os.environ, "TZ": "CET-1CEST,M3.5.0,M10.5.0/3", "LC_ALL": "C"}


def add_samples(archive, minute, seconds):
    """Each second has one sample, whose function is named after it."""
    rows = [row(f"app;at{minute + second}", 1, slice=second) for second in seconds]
    add_file(archive, minute, format_spec.write(minute, rows))


def selected_seconds(archive, *flags, env=BERLIN):
    folded = flamelog("export", "--dir", archive.path, *flags, env=env).stdout
    return sorted(int(line.removeprefix("app;at")) for line in parse_folded(folded))


@pytest.mark.parametrize(
    "text",
    [
        "1798168321",
        "1798168321000",
        "1798168320999999",
        "1798168321000000000",
        "2026-12-25 04:12:00,123",
        "2026-12-25T04:12:00,123456+01:00",
        "25/Dec/2026:03:12:01 +0000",
        "[24/Dec/2026:22:12:01 -0500]",
        "[Fri Dec 25 04:12:00.123456 2026]",
        "Fri, 25 Dec 2026 03:12:01 GMT",
        "Fri, 25 Dec 2026 08:42:01 +0530 (IST)",
        "Fri 25 Dec 2026 04:12:01 AM CET",
        "Fri 2026-12-25 04:12:01 CET",
        "Fri Dec 25 04:12:01 2026 +0100",
        "Fri Dec 25 2026 04:12:01 GMT+0100 (Central European Standard Time)",
        "2026-12-25 03:12:00.5 +0000 UTC m=+0.001",
        "2026-12-25 11:12:01 +0800 CST",
        "2026-12-25 00:12:01 -0300 -03",
        "2026-12-25 04:12:01 (CET +0100)",
        "Dec 25, 2026 @ 04:12:00.123",
        "25-Dec-2026 04:12:00.123",
        "25.12.2026 04:12:01",
        "12/25/2026, 4:12:01\u202fAM",
        ' "fri dec 25 03:12:01 utc 2026"\n',
    ],
)
def test_a_pasted_time_is_its_moment(empty, text):
    add_samples(empty, FIRST_MINUTE, range(3))
    assert selected_seconds(empty, "--until", text) == [FIRST_MINUTE]


@pytest.mark.parametrize(
    "style", ["--rfc-email", None, "+%c", "+%b %e %T", "+I%m%d %T.%6N", "+%T %Z", "+%r"]
)
@pytest.mark.parametrize("zone", [BERLIN["TZ"], "IST-5:30", "CST6CDT,M3.2.0,M11.1.0"])
def test_what_date_prints_reads_back(empty, zone, style):
    minute = int(time.time()) // 60 * 60 - 120
    add_samples(empty, minute, range(3))
    env = {**BERLIN, "TZ": zone}
    command = ["date", "-d", f"@{minute + 2}", *([style] if style else [])]
    text = subprocess.check_output(command, env=env, text=True)
    assert selected_seconds(empty, "--since", text, env=env) == [minute + 2]


class Today:
    """A sample a minute around now, and the same a day before, with a local time of choice."""

    def __init__(self, archive, hour):
        self.archive, self.now = archive, int(time.time()) // 60 * 60
        self.offset = (hour * 3600 - self.now + 43200) % 86400 - 43200
        west = f"{'-' if self.offset > 0 else ''}{abs(self.offset) // 3600}"
        self.env = {**BERLIN, "TZ": f"LOC{west}:{abs(self.offset) // 60 % 60:02}"}
        for minutes in [*range(-20, 1), *range(-1460, -1420)]:
            add_samples(archive, self.now + 60 * minutes, [0])

    def clock(self, minutes):
        return time.strftime("%H:%M", time.gmtime(self.now + self.offset + 60 * minutes))

    def minutes(self, *flags):
        return [(s - self.now) // 60 for s in selected_seconds(self.archive, *flags, env=self.env)]

    def sides(self, *flags):
        """The first and last minute of the base, and of the new side."""
        command = ["diff", "--dir", self.archive.path, "--json", "--all", *flags]
        answer = json.loads(flamelog(*command, env=self.env).stdout)
        ends = [answer[side][end] for side in ("base", "new") for end in ("since", "until")]
        return [(int(datetime.fromisoformat(end).timestamp()) - self.now) // 60 for end in ends]


@pytest.fixture(params=[17, 0], ids=["afternoon", "midnight"])
def today(empty, request):
    return Today(empty, request.param)


def test_a_range_without_days_is_the_latest_that_has_begun(today):
    clock = today.clock
    assert today.minutes("--since", clock(-2), "--until", clock(9)) == [-2, -1, 0]
    assert today.minutes("--since", clock(9), "--until", clock(11)) == [-1431, -1430]
    assert today.minutes("--around", clock(9), "--window", "10m") == [-1, 0]
    assert today.minutes("--until", clock(9))[-1] == 0
    assert today.minutes("--since", "now-1h")[0] == -20


def test_both_sides_of_a_diff_are_on_the_same_day(today):
    clock = today.clock

    def both(*minutes):
        names = ["--base=since", "--base=until", "--new=since", "--new=until"]
        return today.sides(*(f"{n}={clock(m)}" for n, m in zip(names, minutes, strict=True)))

    def split(since, at, until):
        return today.sides("--since", clock(since), "--at", clock(at), "--until", clock(until))

    assert both(-9, -5, -5, 9) == split(-9, -5, 9) == [-9, -5, -5, 1]
    assert both(-9, 5, 5, 9) == split(-9, 5, 9) == [-1449, -1435, -1435, -1431]


@pytest.mark.parametrize(
    "pasted",
    [
        "1798168321000",
        "2026-12-25T04:12:01+01:00",
        "2026-12-25T08:42:00.5+0530",
        "25/Dec/2026:04:12:01%20+0100",
        "2026-12-25%2004:12:01%20+0100%20CET",
        "Fri+Dec+25+03:12:01+UTC+2026",
    ],
)
def test_a_time_can_be_pasted_into_an_address(empty, serve, pasted):
    add_samples(empty, FIRST_MINUTE, range(3))
    folded = serve(empty).get(f"/download/profile.folded?until={pasted}").body.decode()
    assert list(parse_folded(folded)) == [f"app;at{FIRST_MINUTE}"]


def test_an_import_starts_at_a_pasted_time(empty):
    flamelog("import", "-o", empty.path, "--start", "25/Dec/2026:04:12:01 +0100", input="a;b 1")
    assert empty.report()["since"].startswith("2026-12-25T03:12:01")
