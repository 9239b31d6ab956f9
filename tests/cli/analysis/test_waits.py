"""--time wait and --time wall, on generated archives."""

import random
import re
import subprocess
from contextlib import closing

import pytest
from known_archive import (
    FIRST_MINUTE,
    SECOND,
    add_minute,
    add_waits,
    each_second,
    row,
    seconds,
    waited,
)
from machines import FLAMELOG
from profiles import PPROF, Archive, flamelog, parse_folded
from random_archives import (
    WAIT_QUESTIONS,
    answers,
    between,
    expect_answers,
    minutes_opened,
    random_archive,
)
from terminal import Terminal

ALL = "--since", f"@{FIRST_MINUTE}", "--until", f"@{FIRST_MINUTE + 3600}"
DB = {"pid": 10, "program": ("/bin/db", "")}


def leaves(archive, *flags):
    lines = parse_folded(archive.read("export", *flags).stdout)
    return {line.rpartition(";")[2]: weight / SECOND for line, weight in lines.items()}


def test_each_kind_of_time_has_its_own_stacks(waiting):
    blocked = {"[blocked: lock]": 2, "[blocked: disk]": 4}
    idle = {"[idle: poll]": 8, "[idle: futex]": 60}
    assert leaves(waiting) == leaves(waiting, "--time", "cpu") == {"query": 1}
    assert leaves(waiting, "--time", "wait") == blocked
    assert leaves(waiting, "--time", "wait", "--idle") == blocked | idle
    assert leaves(waiting, "--time", "wall") == blocked | {"query": 1, "[idle: poll]": 8}
    assert leaves(waiting, "--time", "wall", "--idle") == blocked | idle | {"query": 1}
    assert leaves(waiting, "--time", "wait", *seconds(2, 11)) == dict.fromkeys(blocked, 1)


def test_report_names_the_function_that_asked_to_wait(waiting):
    rows = waiting.report("--time", "wait")["rows"]
    assert [(r["symbol"], r["state"], r["reason"], r["self"]["weight"]) for r in rows[:2]] == [
        ("commit", "uninterruptible", "disk", 4 * SECOND),
        ("lock_table", "asleep", "lock", 2 * SECOND),
    ]


def test_stat_splits_a_thread_s_time_by_state(waiting):
    threads = waiting.rows("thread", "tid", "--time", "wall", "--idle")
    states = "running", "asleep", "uninterruptible", "blocked", "idle"
    assert [threads[11][f"{state}_seconds"] for state in states] == [1, 2, 4, 6, 8]
    assert (threads[11]["seconds"], threads[12]["seconds"], threads[12]["pod"]) == (15, 60, "db-0")


def test_timeline_counts_waiting_threads(waiting):
    timeline = waiting.json("timeline", "--time", "wait", "--interval", "1s")
    series = {each["name"]: each["values"] for each in timeline["series"]}
    assert [at for at, value in enumerate(series["asleep"]) if value == 1] == [1, 2]
    assert [at for at, value in enumerate(timeline["total"]["values"]) if value] == [
        1,
        2,
        10,
        11,
        12,
        13,
    ]


def test_idle_time_is_read_in_whole_minutes_and_says_so(waiting):
    result = waiting.read("export", "--time", "wait", "--idle", *seconds(30, 40))
    assert "whole minutes" in result.stderr
    assert sum(parse_folded(result.stdout).values()) == 74 * SECOND


@pytest.mark.parametrize("flags", ["report --cpu 1", "report --mode user", "timeline --heatmap"])
def test_what_a_wait_does_not_have_is_refused(waiting, flags):
    assert flags.split()[1] in waiting.read(*flags.split(), "--time", "wait", status=2).stderr


def test_an_archive_without_waits_says_so(archive):
    assert "no waits were recorded" in archive.read("flame", "--time", "wait", status=1).stderr


def test_pprof_reads_wall_time(waiting):
    path = waiting.path / "wall.pb.gz"
    waiting.read("export", "--time", "wall", "-o", path)
    text = subprocess.check_output([*PPROF, "-top", "-unit=s", path], text=True)
    assert "Type: wall" in text and "of 15s total" in text
    assert re.search(r"4s +\S+% +commit\n", text)


def test_diff_compares_waits(waiting):
    sides = [f"--base=until=@{FIRST_MINUTE + 10}", f"--new=since=@{FIRST_MINUTE + 10}"]
    rows = waiting.json("diff", "--time", "wait", "--all", "--normalize", "share", *sides)["rows"]
    changes = {each["symbol"]: each["self"]["change"] for each in rows if each["self"]["change"]}
    assert changes.keys() == {"commit", "lock_table"}
    assert changes["commit"] == -changes["lock_table"] > 0


def test_locks_shows_the_threads_that_slept_on_one(waiting):
    text = waiting.read("locks", "--time", "wait").stdout
    assert "lock_table" in text and "commit" not in text


def test_top_shows_waits(waiting, tmp_path):
    command = f"{FLAMELOG} top --dir {waiting.path} --time wait --until @{FIRST_MINUTE + 20}"
    with closing(Terminal(tmp_path, command)) as terminal:
        terminal.expect("100.00%.*disk.*commit")


def test_a_bundle_keeps_waits_and_redacts_no_reason(waiting, tmp_path):
    everything = "--time", "wall", "--idle"
    for flags in ([], ["--redact"]):
        bundle = tmp_path / f"bundle{len(flags)}"
        waiting.read("bundle", *seconds(0, 60), *flags, "-o", bundle)
        assert leaves(Archive(bundle), *everything) == leaves(waiting, *everything)


def test_blocks_give_the_answers_of_the_minutes(tmp_path):
    archive = random_archive(tmp_path / "archive", 3, has_waits=True)
    selections = between(0, 2 * 86400), between(85_530, 86_700)
    expected = [answers(archive, each, WAIT_QUESTIONS) for each in selections]
    assert all(status == 0 for status, _, _ in expected[0].values())
    flamelog("compact", "--dir", archive.path)
    # The newest minute is opened to learn the event.
    assert minutes_opened(archive, "report", "--time", "wall", "--idle", *selections[0]) <= 1
    for selection, each in zip(selections, expected, strict=True):
        expect_answers(archive, each, selection)


def add_steady_hour(archive, trouble=lambda second: [], vitals=()):
    """A server whose waits are noisy, beside pools that come and go."""
    chance = random.Random(1)
    usual = {"lock_table;[blocked: lock]": 0.2, "commit;[blocked: disk]": 0.3}
    usual |= {"query;[blocked: run queue]": 0.1, "listen;[idle: poll]": 6}
    for minute in range(60):
        rows = []
        for second in range(60):
            # Each of ten rounds finds a thread there or not.
            for line, threads in usual.items():
                seen = sum(chance.random() < threads / 8 for _ in range(80))
                rows += [waited(f"db;main;{line}", seen / 10, slice=second, **DB)] * (seen > 0)
            rows += trouble(60 * minute + second)
        pools = range(chance.randrange(50, 400))
        parked = [waited("pool;rest;[idle: futex]", 60, tid=100 + n, **DB) for n in pools]
        running = [row("db;main;query", chance.randrange(40, 60), slice=s, **DB) for s in range(60)]
        add_minute(archive, running, vitals, number=minute)
        add_waits(archive, rows, parked, number=minute)


def test_a_steady_hour_with_idle_pools_has_no_finding(empty):
    add_steady_hour(empty)
    assert empty.json("explain", *ALL)["findings"] == []


def test_a_rise_in_waiting_is_a_finding_with_the_thread_in_the_way(empty):
    def convoy(at):
        own = {"slice": at % 60, **DB}
        rows = [waited("db;main;lock_table;[blocked: lock]", 5, **own)]
        rows += [waited("vacuum;main;lock_table;flush;[blocked: reply]", 1, tid=77, **own)]
        return rows * (1810 <= at < 1830)

    add_steady_hour(empty, convoy)
    finding = empty.json("explain", *ALL)["findings"][0]
    assert (finding["cause"], finding["function"]) == ("lock-waits", "lock_table")
    assert (finding["behind"]["id"], finding["behind"]["function"]) == (77, "flush")
    assert empty.json("explain", "--time", "cpu", *ALL)["findings"] == []


@pytest.mark.parametrize(
    "pressure, length, is_finding", [(0.02, 10, True), (0.99, 10, False), (0.99, 40, True)]
)
def test_a_short_wait_for_cpus_that_are_always_full_is_only_counted(
    empty, pressure, length, is_finding
):
    def queue(at):
        rows = [waited("db;main;query;[blocked: run queue]", 3, slice=at % 60, **DB)]
        rows += [waited("client;main;ask;[blocked: reply]", 4, slice=at % 60, pid=20)]
        return rows * (1810 <= at < 1810 + length)

    add_steady_hour(empty, queue, [each_second("pressure", "cpu/some", lambda _: pressure)])
    answer = empty.json("explain", *ALL)
    assert [each["cause"] for each in answer["findings"]] == ["run-queue-waits"] * is_finding
    assert answer["short_cpu_waits"] == (not is_finding)
    assert answer["verdict"] != "clear"
    assert ("1 short wait for a CPU" in empty.read("explain", *ALL).stdout) != is_finding
    assert len(empty.json("explain", "--time", "wait", *ALL)["findings"]) == 1


def test_a_service_that_stands_still_in_a_full_pipe_has_not_ended(empty):
    clogged = range(20, 32)
    serving = [row("db;main;query", 10, slice=at, **DB) for at in range(60) if at not in clogged]
    add_minute(empty, serving)
    add_waits(
        empty, [waited("db;main;log;[blocked: full pipe]", 4, slice=at, **DB) for at in clogged]
    )
    (finding,) = empty.json("explain", *ALL)["findings"]
    assert (finding["cause"], finding["function"]) == ("peer-waits", "log")
    assert [each["cause"] for each in finding["effects"]] == ["less-work"]


def test_a_client_s_routine_waits_do_not_hide_its_server_s_own(empty):
    def replies(at):
        rows = [waited("front;main;ask;[blocked: reply]", 4, slice=at % 60, pid=20)]
        rows *= 10 <= at % 300 < 22
        own = [waited("shop;main;pay;[blocked: reply]", 3, slice=at % 60, pid=30)]
        return rows + own * (1810 <= at < 1822)

    add_steady_hour(empty, replies)
    assert [each["service"] for each in empty.json("explain", *ALL)["findings"]] == ["shop"]


def test_in_a_chain_of_calls_the_last_caller_is_named_and_its_clients_are_effects(empty):
    def replies(at):
        is_slow = 1810 <= at < 1822
        threads = 4 if is_slow else 0.3 * (at % 5 == 0)
        rows = [waited("front;main;ask;[blocked: reply]", threads, slice=at % 60, pid=20)]
        rows *= threads > 0
        return rows + [waited("shop;main;pay;[blocked: reply]", 3, slice=at % 60, pid=30)] * is_slow

    add_steady_hour(empty, replies, [])
    (finding,) = empty.json("explain", *ALL)["findings"]
    assert (finding["service"], finding["function"]) == ("shop", "pay")
    assert [each["service"] for each in finding["effects"]] == ["front"]


@pytest.mark.parametrize(
    "pressure, length, causes",
    [(0.02, 4, ["peer-waits"]), (0.99, 4, []), (0.99, 9, ["peer-waits"])],
)
def test_a_moment_s_wait_for_servers_on_full_cpus_is_only_counted(empty, pressure, length, causes):
    def replies(at):
        rows = [waited("client;main;ask;[blocked: reply]", 4, slice=at % 60, pid=20)]
        return rows * (1810 <= at < 1810 + length)

    add_steady_hour(empty, replies, [each_second("pressure", "cpu/some", lambda _: pressure)])
    answer = empty.json("explain", *ALL)
    assert [each["cause"] for each in answer["findings"]] == causes
    assert answer["short_cpu_waits"] == (not causes)
