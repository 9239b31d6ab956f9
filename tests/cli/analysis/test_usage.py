"""stat, and the counter columns of report and flame, on archives with known figures."""

import re

import pytest
from format_spec import COUNT, TEXT, Series
from known_archive import add_minute, row, seconds, whole_minute
from pytest import approx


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


def test_what_a_filter_picks_has_one_rate_in_every_cgroup(empty):
    """The kernel's account covers only 40 s of the root."""
    vitals = [
        Series("cgroup.usage", "/", COUNT, [(0, 40_000, 50 * 10**9)]),
        whole_minute("cgroup.usage", "/app", COUNT, 40 * 10**9),
    ]
    add_minute(empty, [row("db;main", 3000, pid=7, cgroup="/app")], vitals)
    rows = empty.rows("cgroup", "cgroup", "--pid", 7)
    assert [(rows[path]["millicores"], rows[path]["cpu_seconds"]) for path in rows] == [
        (500, 30)
    ] * 2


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


def test_a_rate_is_the_count_over_the_clock_s_time(empty):
    """CPU 1 goes offline after 30 s, and the process works in only ten of the 60."""

    def until(end, name, subject, count):
        return Series(name, subject, COUNT, [(0, 1000 * end, count)])

    vitals = [
        until(60, "cpu.counter", "0/context-switches", 6000),
        until(30, "cpu.counter", "1/context-switches", 3000),
        until(60, "cpu.usr", "0", 30 * 10**9),
        until(30, "cpu.usr", "1", 15 * 10**9),
        until(10, "process.usr", "7", 6 * 10**9),
        until(10, "process.migrations", "7", 120),
    ]
    for number in range(2):
        add_minute(empty, [row("db;main", 1)], vitals, number=number)

    host = empty.read("stat", "--vitals").stdout
    assert re.search(r"context-switches +18000 +150.0 a second on all CPUs together", host), host
    assert re.search(r"cpu.usr +90.00s +50.00% of all CPUs' time", host), host
    rows = {row["name"]: row for row in empty.stat("--vitals")["rows"]}
    assert rows["cpu.counter"]["per_second"] == 150
    assert (rows["cpu.usr"]["per_second"], rows["cpu.usr"]["percent"]) == (0.75e9, 50)
    assert empty.read("stat", "--vitals", "--by=cpu").stdout.count(" 100.0 a second\n") == 2
    process = empty.read("stat", "--vitals", "--by=process").stdout
    assert "10.00% of the time" in process and " 2.0 a second" in process
    (drawn,) = empty.json("timeline", "--metric=cpu.counter", "--interval=30s")["series"]
    assert (drawn["values"], drawn["mean"]) == ([200, 100, 200, 100], 150)
