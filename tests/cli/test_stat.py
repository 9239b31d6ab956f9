"""stat, and the counter columns of report and flame, on archives with known figures."""

import re

import format_spec
import pytest
from format_spec import COUNT, LEVEL, TEXT, Series
from known_archive import FIRST_MINUTE, add_file, row
from pytest import approx

SECOND = 10**9
POD = "/kubepods/pod1"


def each_second(name, subject, seconds_used):
    points = [(1000 * s, 1000 * (s + 1), round(seconds_used(s) * SECOND)) for s in range(60)]
    return Series(name, subject, COUNT, points)


def whole_minute(name, subject, kind, value):
    return Series(name, subject, kind, [(0, 60_000, value)])


def add_minute(archive, rows=(), vitals=(), counters=(), running_ns=100, **fields):
    counted = [{"name": name, "enabled_ns": 100, "running_ns": running_ns} for name in counters]
    frame = format_spec.vitals_frame(vitals)
    content = format_spec.write(FIRST_MINUTE, rows, extra_frames=frame, counters=counted, **fields)
    add_file(archive, FIRST_MINUTE, content)


def seconds(first, end):
    return "--since", f"@{FIRST_MINUTE + first}", "--until", f"@{FIRST_MINUTE + end}"


@pytest.fixture
def node(empty):
    """CPU 0 is robbed of half its time in seconds 10 to 19. CPU 1 is idle."""

    def steal(second):
        return 0.5 if 10 <= second < 20 else 0

    vitals = [
        each_second("cpu.steal", "0", steal),
        each_second("cpu.usr", "0", lambda second: 1 - steal(second)),
        each_second("cpu.idle", "1", lambda _: 1),
        each_second("cgroup.usage", POD, lambda _: 0.052),
        whole_minute("cgroup.working_set", POD, LEVEL, 1991 << 20),
        whole_minute("cgroup.request", POD, LEVEL, 100),
        whole_minute("cgroup.limit", POD, LEVEL, 500),
        whole_minute("cgroup.periods", POD, COUNT, 600),
        whole_minute("cgroup.throttled_periods", POD, COUNT, 150),
        whole_minute("cgroup.throttled_time", POD, COUNT, 3 * SECOND),
        whole_minute("id.pod_uid", POD, TEXT, "1"),
        whole_minute("id.pod", POD, TEXT, "cart-0"),
        whole_minute("id.namespace", POD, TEXT, "shop"),
        Series("frequency.current", "0", LEVEL, [(0, 45_000, 3000), (45_000, 60_000, 1000)]),
        whole_minute("edac.corrected", "mc0/dimm1 A2", COUNT, 120),
        whole_minute("from.a.later.release", "", COUNT, 7),
    ]
    add_minute(empty, [row("cart;main", 312, cgroup=f"{POD}/c")], vitals, scope="host")
    return empty


@pytest.fixture
def counted(empty):
    rows = [
        row("db;main;stalled", 100, pid=10, tid=10, counters=[4000, 1000, 200, 50]),
        row("db;main;quick", 100, pid=10, tid=11, counters=[1000, 3000, 100, 1]),
        row("db;main;quick", 5, pid=10, tid=11, mixed=1, slice=1, counters=[200, 9, 0, 0]),
        row("web;main;shared", 50, pid=20, tid=20, mixed=1, counters=[1000, 1000, 10, 1]),
    ]
    add_minute(empty, rows, counters=["cycles", "instructions", "branches", "branch-misses"])
    return empty


def test_the_breakdown_is_exact_to_the_second(node):
    assert node.rows("cpu", "cpu", *seconds(10, 20))[0]["steal"] == 50
    assert node.rows("cpu", "cpu", *seconds(19, 21))[0]["steal"] == 25
    assert node.rows("cpu", "cpu", *seconds(20, 60))[0]["steal"] == 0
    (host,) = node.stat(*seconds(10, 20))["rows"]
    assert (host["usr"], host["steal"], host["idle"]) == (25, 25, 50)


def test_an_interval_gives_a_row_for_each_period(node):
    rows = node.stat("--interval", "10s", "--cpu", 0)["rows"]
    assert [row["steal"] for row in rows] == [0, 50, 0, 0, 0, 0]
    assert rows[1]["since"].startswith("2026-12-25T03:12:10")


def test_a_pod_reads_as_in_kubectl_top(node):
    table = node.read("stat", "--by", "pod").stdout
    assert re.search(r"shop +cart-0 +52m +1991Mi +100m +500m +25.00 +3.00s", table), table


def test_a_pod_s_name_selects_the_stacks_of_the_cgroups_below_it(node):
    assert node.profile("--pod", "shop/cart-*").lines == {"cart;main": 312}


def test_levels_are_averaged_and_counts_are_shared_out_by_time(node):
    rows = node.stat("--vitals", *seconds(30, 60))["rows"]
    vitals = {row["name"]: row for row in rows}
    frequency, errors = vitals["frequency.current"], vitals["edac.corrected"]
    assert (frequency["value"], frequency["min"], frequency["max"]) == (2000, 1000, 3000)
    assert (errors["of"], errors["value"]) == ("mc0/dimm1 A2", 60)


def test_a_vital_that_the_host_lacks_is_not_shown_as_zero(node):
    assert re.search(r"thermal.* n/a", node.read("stat", "--vitals").stdout)


def test_ratios_use_the_clean_intervals_alone(counted):
    threads = counted.rows("thread", "tid")
    assert threads[10]["counters"]["ipc"]["value"] == 0.25
    assert threads[10]["counters"]["branch_miss_percent"]["value"] == 25
    assert threads[11]["counters"]["ipc"]["value"] == 3
    assert not threads[11]["counters"]["ipc"]["mixed"]
    assert threads[20]["counters"]["ipc"]["mixed"]


def test_report_has_counter_columns(counted):
    rows = {row["symbol"]: row["counters"] for row in counted.report()["rows"] if row["self"]}
    assert (rows["stalled"]["ipc"]["value"], rows["quick"]["ipc"]["value"]) == (0.25, 3)
    assert re.search(r"~1\.00 .*shared", counted.read("report").stdout)
    assert "IPC" not in counted.read("report", "--no-counters").stdout


def test_flame_shows_stalled_code_in_red_and_mixed_code_in_grey(counted):
    svg = counted.read("flame", "--color", "ipc", "-o", "/dev/stdout").stdout

    def hue_and_saturation(name):
        return tuple(map(int, re.search(rf">{name}\n.*?hsl\((\d+),(\d+)%", svg).groups()))

    assert hue_and_saturation("stalled")[0] < 20
    assert 180 < hue_and_saturation("quick")[0] < 260
    assert hue_and_saturation("shared")[1] == 0
    assert "IPC 0.25, self" in svg


def test_flame_by_ipc_says_why_it_cannot_be_drawn(node):
    result = node.read("flame", "--color", "ipc", "-o", "/dev/stdout", status=1)
    assert "cycles and instructions were not counted" in result.stderr and not result.stdout


def test_counters_that_shared_the_pmu_are_said_to_be_scaled(empty):
    add_minute(empty, [row("db;f", 9, counters=[50])], counters=["cycles"], running_ns=40)
    assert "40%" in " ".join(empty.stat("--by", "process")["warnings"])


def test_a_name_in_the_vitals_cannot_steer_the_terminal(empty):
    add_minute(empty, vitals=[whole_minute("edac.corrected", "\x1b[2Jdimm", COUNT, 1)])
    result = empty.read("stat", "--vitals", status=None)
    assert "\x1b" not in result.stdout + result.stderr
    assert "dimm" in result.stdout or "damaged" in result.stderr


def test_a_process_goes_by_the_name_under_which_it_did_its_work(empty):
    rows = [
        row("bash;fork", 1, pid=7, tid=7),
        row("cc1;main", 30, pid=7, tid=7),
        row("bash;fork", 1, pid=8, tid=8),
        row("GC Thread;collect", 30, pid=8, tid=9),
    ]
    names = [
        whole_minute("process.name", *pair) for pair in (("7", TEXT, "bash"), ("8", TEXT, "java"))
    ]
    add_minute(empty, rows, names)
    assert set(empty.rows("process", "comm")) == {"cc1", "java"}


def test_a_file_without_vitals_still_gives_processes_from_its_samples(archive):
    process = archive.rows("process", "pid")[10]
    assert process["cpu_seconds"] == approx(0.15) and process["estimated_percent"] == 100


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--by galaxy", 2, "galaxy"),
        ("--interval 1500ms", 1, "must be a multiple of the recording's slice"),
        ("--by vm", 1, "no vm was recorded"),
        ("--by pod --pod nothing", 1, "no pod matches"),
        ("--repeat 3", 2, "go with a command"),
        ("--vitals --match main", 2, "vitals are not samples"),
    ],
)
def test_what_cannot_be_shown_gets_its_cause(node, flags, status, message):
    result = node.read("stat", *flags.split(), status=status)
    assert message in result.stderr and not result.stdout
