import format_spec
import pytest
from known_archive import FIRST_MINUTE, add_file, row


def table(report, *keys):
    return [
        (*(line[key] for key in keys), line["self"]["samples"], line["total"]["samples"])
        for line in report["rows"]
    ]


def test_self_and_total(archive):
    assert table(archive.report(), "dso", "symbol") == [
        ("libc.so.6", "memcpy", 49, 49),
        ("[kernel]", "vfs_read", 8, 8),
        ("db", "sort", 4, 4),
        ("db", "query", 2, 11),
        ("web", "main", 0, 16),
        ("web", "serve", 0, 16),
        ("db", "main", 0, 15),
        ("db", "read", 0, 8),
    ]


def test_sort_keys(archive):
    assert table(archive.report("--sort", "comm"), "comm") == [("web", 48, 48), ("db", 15, 15)]
    assert table(archive.report("--sort", "comm,dso"), "comm", "dso")[:3] == [
        ("web", "libc.so.6", 48, 48),
        ("db", "[kernel]", 8, 8),
        ("db", "db", 6, 15),
    ]
    by_total = archive.report("-s", "sym", "--children", "--limit", "2")
    assert table(by_total, "symbol") == [("memcpy", 49, 49), ("main", 0, 31)]


def test_lines(archive):
    rows = archive.report("--lines", "--comm", "web")["rows"]
    assert [(r["file"], r["line"], r["self"]["samples"]) for r in rows] == [
        (None, None, 32),
        ("/src/copy.c", 12, 16),
    ]


def test_tree(archive):
    assert table(
        archive.report("--tree", "--comm", "db", "--percent-limit", "10"), "depth", "symbol"
    ) == [
        (0, "db", 0, 15),
        (1, "main", 0, 15),
        (2, "query", 2, 11),
        (3, "read", 0, 8),
        (4, "vfs_read", 8, 8),
        (2, "sort", 0, 4),
        (3, "sort", 0, 4),
        (4, "sort", 4, 4),
    ]


def test_callers_and_callees(archive):
    callers = table(archive.report("--callers", "memcpy"), "depth", "symbol")
    assert [entry for entry in callers if entry[0] < 2] == [
        (0, "memcpy", 49, 49),
        (1, "[incomplete:no-cfi]", 32, 32),
        (1, "serve", 16, 16),
        (1, "query", 1, 1),
    ]
    assert table(archive.report("--callees", "qu*"), "depth", "symbol") == [
        (0, "query", 2, 11),
        (1, "read", 0, 8),
        (2, "vfs_read", 8, 8),
        (1, "memcpy", 1, 1),
    ]
    assert "Did you mean 'memcpy'" in archive.read("report", "--callers", "MEM", status=1).stderr


def test_the_interval_is_wilsons(empty):
    rows = [row("a;hot", 81), row("a;rest", 182)]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows))
    # The worked example of Newcombe, Statistics in Medicine 17 (1998): 81 of 263.
    assert empty.report()["rows"][1]["self"]["interval"] == pytest.approx(
        [0.2553, 0.3662], abs=1e-4
    )
    assert " 30.80%  25.5-36.6%       81   30.80%  a " in empty.read("report").stdout


@pytest.mark.parametrize("command", ["report", "export", "flame"])
def test_every_command_tells_of_losses_and_cut_stacks(empty, command):
    rows = [row("a;main", 3), row("a;[incomplete:no-table];f", 1)]
    fields = {
        "lost": {"map_full": 4, "from_the_future": 2},
        "busy_ns": 10**11,
        "sampled_busy_ns": 5 * 10**10,
    }
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows, **fields))
    warnings = empty.read(command).stderr

    assert (
        "4 of the 10 samples in these minutes (40.0%) were lost because the sample map" in warnings
    )
    assert "2 of the 10 samples" in warnings
    assert "1 of 4 samples (25.0%) have incomplete stacks, which are marked: 1 no-table" in warnings
    assert "the timer missed 50%" in warnings


def test_export_joins_lines_that_differ_only_in_their_files(empty):
    rows = [format_spec.Row([("a", ""), ("frame 12", path)]) for path in ("/one", "/two")]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows))
    assert empty.read("export").stdout == "a;frame 12 20000000\n"
    assert len(empty.report()["rows"]) == 2


def test_an_id_means_one_function(archive):
    def callees(function):
        return table(archive.report("--callees", function, "--levels=2"), "symbol", "dso")

    assert callees("user;web;main") == [("main", "web", 0, 16), ("serve", "web", 0, 16)]
    assert [line[1] for line in callees("user;main") if line[0] == "main"] == ["web", "db"]
    assert callees("thread;;db") == [("db", "", 0, 15), ("main", "db", 0, 15)]
    for absent in ("kernel;main", "user;we;main", "user;web;m*"):
        assert "no selected stack" in archive.read("report", "--callers", absent, status=1).stderr


def test_a_recursive_stack_counts_once_for_each_neighbour(empty):
    rows = [row("db;main;a;b;a;b;a;a;leaf", 4), row("db;main;a;b;a", 2), row("db;other;a", 1)]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows))
    callers, callees = (
        table(empty.report(side, "a", "--levels=2"), "symbol")
        for side in ("--callers", "--callees")
    )
    assert callers == [("a", 3, 7), ("b", 2, 6), ("main", 2, 6), ("a", 0, 4), ("other", 1, 1)]
    assert callees == [("a", 3, 7), ("b", 0, 6), ("a", 0, 4), ("leaf", 4, 4)]


def test_a_cgroup_whose_name_looks_like_a_glob_includes_those_below_it(empty):
    rows = [row("db;main", 3, cgroup=r"/a\x2db.slice/c"), row("db;main", 4)]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows))
    assert empty.report("--cgroup", r"/a\x2db.slice")["samples"] == 3
