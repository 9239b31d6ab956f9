"""Whatever breaks on the way, each minute counts once, and no answer is a part of the truth."""

import re

import pytest
from clickhouses import wait_until
from fleets import (
    EVER,
    MAIN_QUESTIONS,
    Archives,
    Database,
    add_idle_history,
    between,
    ending,
    expect_same,
    minutes_ago,
    plain_host,
    random_host,
)
from known_archive import row
from profiles import Archive
from stand_ins import HANG_UP, forward

TABLES = ["names", "stacks", "origins", "samples", "vitals", "parts"]
# Each insert of a minute, and those of a rollup.
INSERTS = [f"INSERT INTO {table} FORMAT" for table in TABLES]
INSERTS += ["INSERT INTO samples (", "INSERT INTO vitals ("]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return random_host(tmp_path_factory.mktemp("hosts") / "host", 1, range(12))


@pytest.mark.parametrize("insert", INSERTS)
def test_a_shipper_that_is_killed_in_the_middle_of_a_send(host, sharded, scripted, insert):
    server = sharded.servers[0]
    sharded.ship(plain_host(host.path.parent / "empty", "none", []))

    def answer(request):
        if not request.sql.startswith(insert):
            return forward(request, server)
        forward(request, server, cut_at=len(request.body) * 2 // 3)
        shipper.kill()
        return HANG_UP

    with ending(sharded.follow(host, through=[scripted(answer)])) as shipper:
        assert shipper.wait(60) == -9
    sharded.ship(host)
    expect_same(host, sharded)


@pytest.mark.parametrize("insert", INSERTS)
def test_a_reply_that_is_lost_after_the_insert(host, database, scripted, insert):
    """libcurl repeats such a request by itself, if its connection was used before."""
    lost = []

    def answer(request):
        reply = forward(request, database.servers[0])
        if request.sql.startswith(insert) and not lost:
            lost.append(reply)
            return HANG_UP
        return reply

    database.ship(host, through=[scripted(answer)])
    assert lost and lost[0][0] == 200
    expect_same(host, database)


def test_a_backlog_that_is_too_large_for_a_proxy_goes_in_smaller_inserts(host, database, scripted):
    sizes = []

    def answer(request):
        if request.sql.startswith("INSERT INTO samples FORMAT"):
            sizes.append(len(request.body))
            if sizes[-1] > sizes[0] / 2:
                return 413, b"too large"
        return forward(request, database.servers[0])

    assert "HTTP 413" in database.ship(host, through=[scripted(answer)]).stderr
    expect_same(host, database)


def test_a_listing_that_arrives_after_the_second_try(host, database, scripted):
    held = []

    def answer(request):
        if request.sql.startswith("INSERT INTO parts") and not held:
            held.append(request)
            return 504, b"the proxy gave up"
        return forward(request, database.servers[0])

    database.ship(host, through=[scripted(answer)])
    assert forward(held[0], database.servers[0])[0] == 200
    assert database.count("parts") > database.count("parts", "uniqExact(id)")
    expect_same(host, database)


def test_shippers_that_race_and_one_that_has_nothing_to_do(host, database):
    database.ship(plain_host(host.path.parent / "empty", "none", []))
    racers = [database.follow(host, "--once") for _ in range(3)]
    assert [(racer.communicate(), racer.returncode)[1] for racer in racers] == [0] * 3
    rows = database.count("samples")
    assert "sent 0 minutes" in database.ship(host).stderr
    assert database.count("samples") == rows
    expect_same(host, database)


@pytest.mark.parametrize("victim", [0, 1])
def test_a_server_that_is_killed_in_the_middle_of_a_send(tmp_path, sharded, scripted, victim):
    hosts = Archives([random_host(tmp_path / str(n), n, range(11)) for n in range(3)])
    server, killed = sharded.servers[victim], []
    sharded.ship(hosts.archives[0])

    def answer(request):
        if request.sql.startswith("INSERT INTO vitals") and not killed:
            killed.append(server.close())
        return forward(request, sharded.servers[0])

    more = f"--dir={hosts.archives[2].path}"
    with ending(sharded.follow(hosts.archives[1], more, through=[scripted(answer)])) as shipper:
        try:
            assert "The next try is in" in shipper.stderr.readline()
            for question in [*MAIN_QUESTIONS, "timeline", "explain"]:
                refusal = sharded.read(*question.split(), *between(0, 600), status=1)
                assert "error: ClickHouse at" in refusal.stderr and not refusal.stdout
        finally:
            server.start()
        assert any("takes minutes again" in line for line in shipper.stderr)
    expect_same(hosts, sharded)


def test_hosts_are_spread_over_the_shards(tmp_path, sharded):
    for number in range(24):
        plain_host(tmp_path / str(number), f"web-{number}", [0])
    more = [f"--dir={tmp_path / str(number)}" for number in range(1, 24)]
    sharded.ship(plain_host(tmp_path / "0", "", []), *more)
    counts = [
        int(s.sql(f"SELECT count() FROM {sharded.name}.parts_shard")) for s in sharded.servers
    ]
    assert sum(counts) == 24 and all(counts)
    assert sharded.lines() == [f"db;main {24 * 7}"]


def test_a_late_minute_outdates_its_rollups(tmp_path, database):
    archive = plain_host(tmp_path / "a", "web", [0, 1, 2, 11, 12, 70])
    database.ship(archive)
    late = plain_host(tmp_path / "b", "web", [3], lambda _: [row("db;late", 100)])
    database.ship(late)
    assert database.lines() == ["db;late 100", "db;main 42"]
    # As if the shipper had died before it could sum them again.
    outdated = "seconds > 60 AND hits >= 100"
    database.servers[0].sql(f"ALTER TABLE {database.name}.parts DELETE WHERE {outdated}")
    wait_until(lambda: not database.count("parts", where=outdated))
    assert database.count("parts", where="seconds > 60")
    assert database.lines() == ["db;late 100", "db;main 42"]


def test_it_follows_the_archive_and_leaves_open_minutes(tmp_path, database):
    archive = plain_host(tmp_path / "a", "web", [minutes_ago(3)])
    plain_host(tmp_path / "b", "web", [minutes_ago(1)])
    (unfinished,) = (tmp_path / "b").glob("*/*")
    (archive.path / unfinished.parent.name).mkdir(exist_ok=True)
    unfinished = unfinished.rename(
        archive.path / unfinished.parent.name / "20991231T000000Z-1.open"
    )
    with ending(database.follow(archive)) as shipper:
        assert "sent 1 minute " in shipper.stderr.readline()
        plain_host(archive.path, "web", [minutes_ago(2)])
        wait_until(lambda: database.samples() == 14)
        # With no time given, a fleet's is the last 24 hours.
        assert database.report()["samples"] == 14
        shipper.terminate()
        assert shipper.wait() == 0


def test_a_damaged_file_is_named_and_holds_up_no_other(tmp_path, database):
    archive = plain_host(tmp_path / "a", "web", range(3))
    damaged = archive.files()[1]
    damaged.write_bytes(damaged.read_bytes()[:-9])
    assert f"{damaged} is truncated" in database.ship(archive, status=1).stderr
    assert database.samples() == 14


@pytest.mark.parametrize("table", ["samples", "stacks", "names"])
def test_rows_that_the_server_has_lost_are_an_error(host, database, table):
    database.ship(host)
    database.servers[0].sql(f"TRUNCATE TABLE {database.name}.{table}")
    refusal = database.read("export", *EVER, status=1)
    assert "lost" in refusal.stderr and not refusal.stdout


@pytest.mark.parametrize("kind", ["database", "sharded"])
def test_the_time_to_live_is_the_database_s(tmp_path, request, kind):
    database = request.getfixturevalue(kind)
    archive = plain_host(tmp_path / "a", "web", [minutes_ago(1440 * n) for n in (100, 50, 1)])
    assert "2 minutes are too old" in database.ship(archive, keep=None).stderr
    database.ship(archive, keep="200d")
    database.ship(archive, keep=None)
    assert database.samples() == 21
    database.ship(add_idle_history(archive, 9), keep=None)
    assert database.ship(archive, keep="10d").stderr.count("dropped the") == 2
    assert database.samples() == 7
    assert database.count("samples", "uniqExact(start)", "seconds = 60") == 1
    assert database.count("stacks", "uniq(month)") == 1


def test_clocks_that_have_jumped_a_year_ahead_drop_no_day(tmp_path, database):
    archive = plain_host(tmp_path / "a", "web", [minutes_ago(1440 * (365 + n)) for n in (0, 20)])
    database.ship(archive)
    plain_host(archive.path, "web", [minutes_ago(1)])
    for _ in range(2):
        assert "may come from a wrong clock" in database.ship(archive, keep="30d").stderr
    assert database.samples() == 21


def test_a_minute_that_gets_the_name_of_a_deleted_one_is_sent(tmp_path, database):
    minute = minutes_ago(2)
    archive = plain_host(tmp_path / "a", "web", [minute])
    with ending(database.follow(archive)) as shipper:
        assert "sent 1 minute " in shipper.stderr.readline()
        plain_host(tmp_path / "b", "web", [minute]).files()[0].replace(archive.files()[0])
        wait_until(lambda: database.samples() == 14, seconds=20)


def test_a_cluster_without_zookeeper_is_named_shard_by_shard(host, sharded):
    refusal = sharded.ship(host, through=sharded.servers[:1], status=1)
    assert "once for each shard" in refusal.stderr
    sharded.ship(host)
    expect_same(host, sharded)


def test_tries_are_spread_and_slow_down(host, database):
    unreachable = type("Nothing", (), {"url": "http://127.0.0.1:1"})
    shippers = [database.follow(host, "--once", through=[unreachable]) for _ in range(4)]
    waits = []
    for shipper in shippers:
        log = shipper.communicate()[1]
        found = re.findall(r"The next try is in ([\d.]+) (m?s)", log)
        first, second = (float(number) / (1000 if unit == "ms" else 1) for number, unit in found)
        assert shipper.returncode == 1 and 0.5 <= first <= 1 <= second <= 2
        waits.append(first)
    assert len(set(waits)) > 1


def bundle_of(archive, path, first, end):
    archive.read("bundle", *between(first, end), "--baseline=0", "-o", path)
    return Archive(path)


def test_bundles_and_archives_do_not_share_a_database(host, database, alone, tmp_path):
    ticket = bundle_of(host, tmp_path / "ticket", 30, 150)
    assert (
        "Ship bundles by themselves" in database.ship(host, "--dir", ticket.path, status=2).stderr
    )
    other = Database(alone)
    database.ship(host)
    other.ship(ticket)
    assert "holds hosts' own minutes" in first_complaint(database, ticket)
    assert "holds bundles" in first_complaint(other, host)
    assert (database.samples(), other.samples()) == (host.profile().total, ticket.profile().total)


def test_bundles_in_one_database_count_each_sample_once(host, sharded, tmp_path):
    for number, span in enumerate([(0, 90), (0, 90), (20, 40), (90, 200)]):
        sharded.ship(bundle_of(host, tmp_path / str(number), *span))
    assert "different parts" in first_complaint(sharded, bundle_of(host, tmp_path / "x", 0, 300))
    assert sharded.samples() == host.profile(*between(0, 200)).total


def first_complaint(database, archive):
    with ending(database.follow(archive)) as shipper:
        return shipper.stderr.readline()
