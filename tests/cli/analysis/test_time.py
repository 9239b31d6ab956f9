import random

import pytest
from known_archive import FIRST_MINUTE, POD, SECOND, add_minute, pod_vitals, row, seconds
from pytest import approx
from sampling import STEADY, sample_minutes

TRIALS = range(20)


def series_of(archive, *arguments):
    return {s["name"]: s["values"] for s in archive.json("timeline", *arguments)["series"]}


@pytest.fixture
def patchy(empty):
    """Busy for two seconds, idle until the tenth, not recorded until the twentieth."""
    rows = [
        row("db;main", 50, slice=0, pid=1, cgroup=POD),
        row("db;main;read;vfs_read_[k]", 25, slice=0, pid=1, cgroup=POD),
        row("db;main;asm_common_interrupt_[k];napi_poll_[k]", 10, slice=1, pid=1, cgroup=POD),
        row("qemu;ioctl;[guest]", 100, slice=1, pid=2, cpu=1),
        row("qemu;main", 100, slice=29, pid=2),
    ]
    spans = [[0, 10 * SECOND], [20 * SECOND, 30 * SECOND]]
    add_minute(empty, rows, pod_vitals(POD, "db-0"), spans=spans)
    return empty


def test_cpu_is_split_by_mode_and_a_gap_is_not_idle(patchy):
    modes = series_of(patchy)
    assert {mode: values[:2] for mode, values in modes.items()} == {
        **{"user": [0.5, 0], "kernel": [0.25, 0]},
        **{"irq": [0, 0.1], "guest": [0, 1]},
    }
    assert modes["user"][2:] == [0] * 8 + [None] * 10 + [0] * 9 + [1]
    line = next(x for x in patchy.read("timeline").stdout.splitlines() if " user " in x)
    assert "▄" + " " * 9 + "·" * 10 + " " * 9 + "▇" in line


@pytest.mark.parametrize(
    ("entered", "mode"),
    [
        ("fred_sysvec_call_function_single_[k];flush_tlb_func_[k]", "irq"),
        ("common_interrupt_[k];handle_edge_irq_[k]", "irq"),
        ("exc_page_fault_[k];handle_mm_fault_[k]", "kernel"),
        ("do_syscall_64_[k];vfs_read_[k]", "kernel"),
    ],
)
def test_under_fred_the_handler_tells_an_interrupt_from_other_entries(empty, entered, mode):
    add_minute(empty, [row(f"db;main;asm_fred_entrypoint_user_[k];{entered}", 50)])
    assert [name for name, values in series_of(empty).items() if values[0]] == [mode]


def test_a_partly_recorded_interval_gives_the_rate_while_it_was(patchy):
    timeline = patchy.json("timeline", "--interval", "15s")
    assert timeline["recorded_seconds"] == [10, 10]
    assert timeline["total"]["values"] == approx([0.185, 0.1])


@pytest.mark.parametrize(
    ("by", "name"), [("pod", "shop/db-0"), ("process", "1"), ("comm", "db"), ("cgroup", POD)]
)
def test_it_splits_by_who_ran(patchy, by, name):
    series = series_of(patchy, "--by", by)
    assert len(series) == 2 and series[name][:2] == [0.75, 0.1]


def test_series_past_the_limit_are_summed(empty):
    add_minute(empty, [row(f"task{n};f", n) for n in range(1, 6)])
    series = series_of(empty, "--by", "comm", "--limit", 2)
    assert {name: values[0] for name, values in series.items()} == approx(
        {"task5": 0.05, "task4": 0.04, "(3 others)": 0.06}
    )


def test_one_function_is_followed_with_match(patchy):
    assert patchy.json("timeline", "--match", "^read$")["total"]["values"][:3] == [0.25, 0, 0]


def test_a_vital_is_drawn(node):
    assert series_of(node, "--metric", "cpu.steal", "-I", "10s", "--by", "cpu") == {
        "CPU 0": [0, 50, 0, 0, 0, 0]
    }
    assert series_of(node, "--metric", "frequency.current", "-I", "30s") == {
        "frequency.current": [3000, 2000]
    }
    assert "cpu.steal, in percent" in node.read("timeline", "--metric", "cpu.steal").stdout


def test_the_heat_map_shows_where_in_each_second_the_time_went(empty):
    rows = [row("a;tick", 10, slice=10 * second + 3) for second in range(60)]
    add_minute(empty, rows, slice_ns=SECOND // 10)
    lines = [x for x in empty.read("timeline").stdout.splitlines() if x.startswith("+0.")]
    assert [line.count("█") for line in lines] == [0, 0, 0, 60, 0, 0, 0, 0, 0, 0]
    assert empty.json("timeline", "--heatmap")["interval_seconds"] == 0.1


def test_recordings_with_different_slices_share_a_chart(empty):
    add_minute(empty, [row("a;f", 500)], slice_ns=5 * SECOND)
    add_minute(empty, [row("a;f", 500)], slice_ns=SECOND // 10, number=1)
    timeline = empty.json("timeline")
    assert timeline["interval_seconds"] == 5 and sum(timeline["total"]["values"]) == 2


@pytest.mark.parametrize("width", [50, 80, 200])
def test_the_chart_fits_the_terminal(empty, width):
    add_minute(empty, [row("漢字" * 20 + ";f", 1, slice=s) for s in range(60)])
    chart = empty.read("timeline", "--by", "comm", "--width", width).stdout
    assert max(len(x) + x.count("漢") + x.count("字") for x in chart.splitlines()) <= width


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--heatmap", 1, "Record with --slice"),
        ("--metric cpu.stolen", 2, "'cpu.stolen' is no vital"),
        ("--metric thermal.time", 1, "thermal.time is n/a: "),
        ("--metric cpu.steal --comm a", 2, "vitals are not samples"),
        ("--interval 1500ms", 1, "slices of 1s"),
        ("--interval 1s --since @1", 1, "more than 100000 intervals"),
        ("--match nothing", 1, "no samples match"),
        ("--until @1000", 1, "holds 2026-12-25"),
    ],
)
def test_what_cannot_be_drawn_gets_its_cause(node, flags, status, message):
    result = node.read("timeline", *flags.split(), status=status)
    assert message in result.stderr and not result.stdout


def test_two_hot_seconds_in_ten_minutes_top_the_bursts(tmp_path):
    """The function takes half the machine, and also runs a little at all times."""
    usual = {**STEADY, "app;main;compact": 0.002}
    spike = {**usual, "app;main;compact": sum(STEADY.values())}
    found = 0
    for seed in TRIALS:
        start = random.Random(seed).randrange(598) if seed else 119
        archive = sample_minutes(
            tmp_path / str(seed), seed, 10, lambda s, at=start: spike if 0 <= s - at < 2 else usual
        )
        first = archive.json("timeline", "--bursts")["rows"][0]
        window = archive.report(*seconds(start, start + 2))
        found += (first["symbol"], first["since"], first["until"]) == (
            *("compact", window["since"], window["until"]),
        )
    print(f"{found} of {len(TRIALS)}")
    assert found >= 19


def test_a_steady_workload_has_no_burst_and_two_runs_of_it_no_diff(tmp_path):
    calm = same = 0
    for seed in TRIALS:
        archive = sample_minutes(tmp_path / str(seed), seed, 10)
        calm += not archive.json("timeline", "--bursts")["rows"]
        same += not archive.json("diff", "--at", f"@{FIRST_MINUTE + 300}")["rows"]
    print(f"{calm} and {same} of {len(TRIALS)}")
    assert calm >= 19 and same >= 19
    assert "No function has a burst" in archive.read("timeline", "--bursts").stdout


def test_a_burst_is_named_once_by_the_function_that_is_particular_to_it(tmp_path):
    usual = {**STEADY, "app;main;serve;memcpy": 2}
    spike = {**usual, "app;main;flush;write_all;memcpy": 5}
    archive = sample_minutes(tmp_path, 1, 3, lambda s: spike if 70 <= s < 73 else usual)
    (burst,) = archive.json("timeline", "--bursts")["rows"]
    assert burst["symbol"] in ("flush", "write_all")
    assert burst["share"] == approx(0.44, abs=0.1) and burst["usual_share"] < 0.01
