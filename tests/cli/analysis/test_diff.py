import re

import pytest
from known_archive import FIRST_MINUTE, add_minute, pod_vitals, row
from pytest import approx
from sampling import STEADY, sample_minutes

AT = "--at", f"@{FIRST_MINUTE + 60}"


def changes(archive, *arguments, kind="self"):
    return {r["symbol"]: r[kind]["change"] for r in archive.json("diff", *arguments)["rows"]}


def steady(line, samples, first=0, end=60, **fields):
    return [row(line, samples, slice=second, **fields) for second in range(first, end)]


@pytest.fixture
def regressed(empty):
    add_minute(
        empty, steady("a;main;same", 20) + steady("a;main;grew", 10) + steady("a;main;went", 5)
    )
    add_minute(empty, steady("a;main;same", 20) + steady("a;main;grew", 40), number=1)
    return empty


def test_changes_are_ranked_in_cores(regressed):
    assert list(changes(regressed, *AT).items()) == [("grew", 0.3), ("went", -0.05)]
    assert changes(regressed, *AT, "--children", kind="total")["main"] == 0.25
    assert changes(regressed, *AT, "--all")["same"] == 0
    assert re.search(r"\+0.30 +0.10 +0.40 +\+300% .* grew", regressed.read("diff", *AT).stdout)


def test_callers_and_callees_are_compared(regressed):
    callees = changes(regressed, *AT, "--callees", "main", kind="total")
    assert callees == {"main": 0.25, "grew": 0.3, "same": 0, "went": -0.05}
    callers = regressed.read("diff", *AT, "--callers", "user;a;went", "--levels=2").stdout
    assert re.search(r"gone +300/0  \[\.\] went\n.*gone +300/0    \[\.\] main\n$", callers)


def test_a_row_says_that_it_holds_several_files(empty):
    for minute in range(2):
        add_minute(empty, steady("a;f", 10 << minute) + steady("b;f", 10), number=minute)
    assert re.search(r"a and others +\[\.\] f", empty.read("diff", *AT).stdout)


def test_a_shorter_recording_on_one_side_is_no_change(empty):
    add_minute(empty, steady("a;f", 50))
    add_minute(empty, steady("a;f", 50, end=15), number=1, spans=[[0, 15 * 10**9]])
    assert not changes(empty, *AT)


def test_a_side_that_was_idle_compares_as_zero(empty):
    add_minute(empty)
    add_minute(empty, steady("a;f", 50), number=1)
    assert changes(empty, *AT) == {"f": 0.5}


def test_a_small_real_change_is_found_in_the_noise(tmp_path):
    slower = {**STEADY, "app;main;serve;check": 0.02}
    archive = sample_minutes(tmp_path, 1, 6, lambda second: slower if second >= 180 else STEADY)
    assert list(changes(archive, "--at", f"@{FIRST_MINUTE + 180}")) == ["check"]


def test_more_replicas_are_no_regression_for_each_replica(empty):
    for minute, count in enumerate((2, 6)):
        pods = [f"/pod{n}" for n in range(count)]
        rows = [
            r
            for n, pod in enumerate(pods)
            for pid in (n, 100 + n)
            for r in steady("a;f", 10, cgroup=pod, pid=pid)
        ]
        add_minute(empty, rows, [v for pod in pods for v in pod_vitals(pod, pod)], number=minute)
    assert changes(empty, *AT) == approx({"f": 0.8})
    assert not changes(empty, *AT, "--normalize", "share")
    by_replica = empty.json("diff", *AT, "--normalize", "replica")
    assert not by_replica["rows"] and by_replica["all"]["new"] == approx(0.2)


@pytest.mark.parametrize("key", ["pod", "host"])
def test_a_canary_is_compared_with_one_of_the_others(empty, key):
    sides = ["--base", f"{key}=web-*", "--new", f"{key}=canary"]
    for number, name in enumerate(["web-0", "web-1", "web-2", "canary"]):
        where = {"cgroup": f"/{name}", "pid": number + 1}
        rows = steady("a;f", 20, **where) + steady("a;g", 30 if name == "canary" else 10, **where)
        file = add_minute(empty, rows, pod_vitals(f"/{name}", name), host=name)
        sides += ["--dir", file.rename(empty.path.parent / f"{name}.folded.zst")]
    assert changes(empty, *sides) == approx({"g": 0.2})
    assert changes(empty, *sides, "--normalize", "time") == approx({"f": -0.4})


def test_each_of_two_selections_is_measured_over_its_own_life(empty):
    add_minute(
        empty,
        steady("old;f", 50, end=45) + steady("new;f", 50, first=45) + steady("new;g", 25, first=45),
    )
    assert changes(empty, "--base", "comm=old", "--new", "comm=new") == {"g": 0.25}


def test_a_selector_replaces_the_flag_of_its_name(regressed, tmp_path):
    other = sample_minutes(tmp_path / "other", 1, 1, lambda _: {"a;main;else": 1})
    assert changes(regressed, "--new", f"dir={other.path}")["else"] == 0.99


def test_unnamed_functions_are_compared_by_library(empty):
    add_minute(empty, steady("a;[libx.so+0x100]", 20) + steady("a;[liby.so+0x100]", 10))
    add_minute(empty, steady("a;[libx.so+0x180]", 20) + steady("a;[liby.so+0x140]", 30), number=1)
    assert changes(empty, *AT) == approx({"[liby.so]": 0.2})


def test_the_graph_is_red_for_more_and_blue_for_less(regressed):
    regressed.read("diff", *AT, "-o", regressed.path / "diff.svg")
    svg = (regressed.path / "diff.svg").read_text()
    colours = dict(re.findall(r"<title>(\w+)\n.*?hsl\((\d+,\d+)%", svg))
    assert (colours["grew"], colours["went"], colours["same"]) == ("5,85", "212,85", "0,0")
    assert "0.10 to 0.40 cores (+0.30)" in svg


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 2, "give --at TIME"),
        ("--base colour=red", 2, "'colour=red' is not KEY=VALUE"),
        ("--base pid=x", 2, "'x' is not a list of numbers"),
        ("--at 03:12 --levels 2", 2, "--levels goes with"),
        ("--at 03:12 --callers f --by process", 2, "go neither with"),
        (f"--at {AT[1]} --callers GREW", 1, "Did you mean 'grew'"),
        ("--at @1000", 1, "the base side has nothing to compare"),
        ("--new comm=nobody", 1, "the new side has nothing to compare"),
        ("--at 03:12 --normalize cores", 2, "time, replica, share or host"),
    ],
)
def test_what_cannot_be_compared_gets_its_cause(regressed, flags, status, message):
    result = regressed.read("diff", *flags.split(), status=status)
    assert message in result.stderr and not result.stdout
