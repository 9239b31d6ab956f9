"""ClickHouse gives what the files give, whatever the server and whoever wrote its tables."""

import shlex
from contextlib import closing

import pytest
from current_clickhouse import Chdb
from fleets import EVER, NASTY, WHOLE_MATRIX, Archives, Database, between, random_host
from random_archives import WAIT_QUESTIONS

QUESTIONS = [
    "export",
    "export --weight cycles",
    "report --json --sort comm,dso,sym",
    "report --json --lines",
    "report --tree --limit 9",
    "flame --format json --reverse",
    "timeline --json --interval 10m",
    "timeline --json --interval 15s",
    "timeline --json --interval 1m --by pod",
    "timeline --json --interval 1h --by host",
    "timeline --json --interval 30s --by process",
    "timeline --json --interval 10m --by cpu",
    "timeline --json --interval 10m --metric pressure",
    "stat --json --by host",
    "stat --json --by host --interval 10m",
    "stat --json --by cpu --interval 45s",
    "stat --json --by process",
    "stat --json --by thread",
    "stat --json --by pod",
    "stat --json --by cgroup",
    "stat --json --vitals",
    "locks --json",
    "locks --json --by lock",
    "diff --json --all --base pid=1 --new pid=2 --normalize replica",
    "diff --json --all --new host=web-1 --base rest",
    "export --format csv",
    "report --json --callers user;db;main",
    "diff --json --callees user;main --base pid=1 --new pid=2",
    "flame --format json --search user;web;main",
]
FILTERS = [
    "--host 'web-*' --mode kernel",
    "--pod shop/web-1 --label role=a",
    "--comm 'd?' --comm qemu --cgroup pod0",
    "--match '^(memcpy|flock)$' --build 1F3A",
    "--match 'parse\\[|esca?pe' --unit db",
    "--pid 1,3 --tid 11,13 --cpu 1",
    "--namespace 's[gh]op' --mode user",
    shlex.join(["--comm", NASTY, "--host", NASTY]),
    shlex.join(["--pod", NASTY, "--match", "DROP TABLE parts --.+é"]),
    "--comm nobody",
]
TIMES = [EVER, between(-1200, 3600), between(-130.6, 1277.3), between(30, 50)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Across a midnight, with gaps, so that there are rollups and pools of each length."""
    folder = tmp_path_factory.mktemp("hosts")
    minutes = [[*range(-12, 24), 61, 62], [*range(-3, 22)], [*range(0, 30, 2), 130]]
    hosts = [random_host(folder / str(n), n, each) for n, each in enumerate(minutes)]
    alike = [-1, 0, 1, 20, 21, 30, 60]
    return Archives(hosts + [random_host(folder / n, 2, alike, f"web-{n}") for n in "abcd"])


@pytest.fixture(scope="module", params=["alone", "chdb", *["pair", "unmaintained"] * WHOLE_MATRIX])
def shipped(request, files, tmp_path_factory):
    def fill(*servers, **options):
        database = Database(*servers, **options)
        database.maintain()
        for archive in files.archives:
            database.post(archive)
        database.maintain()
        assert database.count("pools", "uniqExact(seconds)") == 4
        return database

    if request.param == "chdb":
        with closing(Chdb(tmp_path_factory.mktemp("chdb"))) as server:
            yield fill(server, cluster="single")
    elif request.param == "pair":
        yield fill(*request.getfixturevalue("pair"), cluster="pair")
    elif request.param == "alone":
        yield fill(request.getfixturevalue("alone"))
    else:
        database = Database(request.getfixturevalue("alone"))
        for archive in files.archives:
            database.ship(archive)
        yield database


def compare(files, shipped, question, selection):
    if question.startswith("timeline") and selection[:2] == EVER:
        selection = (*between(-86400, 86400), *selection[2:])
    ours, theirs = (
        source.read(*question.split(), *selection, status=None) for source in (files, shipped)
    )
    # A CSV's rows are in the order of time, and else in none.
    arrange = sorted if "csv" in question else list
    assert "ClickHouse at" not in theirs.stderr
    assert theirs.returncode == ours.returncode, (question, selection, theirs.stderr, ours.stderr)
    assert arrange(theirs.stdout.splitlines()) == arrange(ours.stdout.splitlines()), selection
    return ours.returncode == 0


def is_left_to_the_matrix(request):
    return request.node.callspec.params["shipped"] != "alone" and not WHOLE_MATRIX


@pytest.mark.parametrize("question", [*QUESTIONS, *WAIT_QUESTIONS])
def test_each_time(request, files, shipped, question):
    if is_left_to_the_matrix(request):
        pytest.skip("`make test-fleet-matrix` asks each question at each time of each server")
    assert all([compare(files, shipped, question, time) for time in TIMES][:3])


@pytest.mark.parametrize("number", range(len(FILTERS)))
def test_each_filter(request, files, shipped, number):
    """Each question gets every other filter."""
    if is_left_to_the_matrix(request) and number:
        pytest.skip("`make test-fleet-matrix` tries each filter on each server")
    selection = (*TIMES[number % 3], *shlex.split(FILTERS[number]))
    answered = [compare(files, shipped, each, selection) for each in QUESTIONS[number % 2 :: 2]]
    assert sum(answered) >= (0 if "nobody" in FILTERS[number] else 8)


def test_a_bundle_of_the_fleet_reads_as_the_files_do(files, shipped, tmp_path):
    shipped.read("bundle", *between(60, 300), "-o", tmp_path / "b")
    files.read("bundle", *between(60, 300), "-o", tmp_path / "a")
    for question in ("export", "stat --json --by pod", "stat --json --vitals", "locks --json"):
        ours, theirs = (Archives([]).read(*question.split(), "--dir", tmp_path / n) for n in "ab")
        assert ours.stdout == theirs.stdout


def test_each_stack_is_stored_once_in_a_month_and_there_are_rollups(shipped):
    assert shipped.count("parts", "uniqExact(seconds)") == 4
    for table in ("stacks", "names", "origins"):
        assert shipped.count(table) == shipped.count(table, "uniqExact(month, id)") > 0
