"""Shippers fill the inbox, and maintainers store each minute once, whatever happens to them."""

import shutil
import struct

import pytest
from clickhouses import wait_until
from fleets import (
    EVER,
    START,
    Archives,
    alike_hosts,
    between,
    ending,
    expect_same,
    minutes_ago,
    plain_host,
)
from known_archive import row
from profiles import flamelog
from stand_ins import HANG_UP, forward

STEPS = ["samples FORMAT", "parts", "taken", "samples (", "pools"]


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    return alike_hosts(tmp_path_factory.mktemp("hosts"), 4, [1, 2, 3, 11])


@pytest.fixture
def maintained(database):
    database.maintain()
    return database


def post_all(database, hosts, **options):
    more = [f"--dir={archive.path}" for archive in hosts.archives[1:]]
    return database.post(hosts.archives[0], *more, **options)


def add_to_inbox(database, content, received="now()", version=1):
    values = f"{received}, rand64(), 0, toDateTime({START}), {version}, {len(content)}, 0"
    database.servers[0].sql(
        f"INSERT INTO {database.name}.inbox SELECT {values}, unhex('{content.hex()}')"
    )


def copies_read(database, scripted, *question):
    """How many uploads and pools the first query for the samples asks for."""
    proxy = scripted(lambda request: forward(request, database.servers[0]))
    flamelog(*question, "--clickhouse", database.url_at(proxy))
    query = next(each for each in proxy.requests if "weight" in each.sql)
    attached = query.body.partition(b'name="copies"')[2].partition(b"\r\n\r\n")[2]
    return len(attached.partition(b"\r\n----")[0]) // struct.calcsize("Q")


def test_a_shipper_only_inserts_into_the_inbox_and_only_once(hosts, maintained, scripted):
    proxy = scripted(lambda request: forward(request, maintained.servers[0]))
    assert "sent 16 minutes" in post_all(maintained, hosts, through=[proxy]).stderr
    assert "16 had been sent before" in post_all(maintained, hosts, through=[proxy]).stderr
    others = [each.sql for each in proxy.requests if "database" in each.query]
    assert len(others) == 1 and others[0].startswith("INSERT INTO inbox ")
    assert not maintained.count("parts")
    assert "stored 16 minutes" in maintained.maintain().stderr
    assert "stored 0 minutes" in maintained.maintain().stderr
    expect_same(hosts, maintained)


def test_minutes_that_come_again_are_stored_once(tmp_path, database):
    archive = plain_host(tmp_path / "a", "web", [0, 1])
    database.ship(archive)
    database.maintain()
    plain_host(archive.path, "web", [2])
    for _ in range(2):
        assert "sent 3 minutes" in database.post(archive).stderr
        shutil.rmtree(tmp_path / "state")
    database.maintain()
    assert database.count("parts", where="seconds = 60") == 3
    assert database.samples() == 21


def test_a_shipper_whose_reply_is_lost_sends_again(hosts, maintained, scripted):
    lost = []

    def answer(request):
        reply = forward(request, maintained.servers[0])
        if request.sql.startswith("INSERT") and not lost:
            lost.append(reply)
            return HANG_UP
        return reply

    post_all(maintained, hosts, through=[scripted(answer)])
    assert maintained.count("inbox", where="position = 0") == 32
    maintained.maintain()
    expect_same(hosts, maintained)


def test_a_backlog_that_is_too_large_for_a_proxy_is_posted_in_parts(hosts, maintained, scripted):
    def answer(request):
        is_large = len(request.body) > 10_000
        return (413, b"too large") if is_large else forward(request, maintained.servers[0])

    assert "HTTP 413" in post_all(maintained, hosts, through=[scripted(answer)]).stderr
    maintained.maintain()
    expect_same(hosts, maintained)


def test_a_file_of_many_pieces(tmp_path, maintained):
    rows = [row(f"db;f{n * 2654435761:x}", 1) for n in range(9000)]
    archive = plain_host(tmp_path / "a", "web", [0], lambda _: rows)
    maintained.post(archive)
    maintained.maintain()
    assert maintained.count("inbox") > 3
    assert maintained.read("export", *EVER).stdout == archive.read("export").stdout


@pytest.mark.parametrize("step", STEPS)
def test_a_maintainer_that_is_killed(hosts, sharded, scripted, step):
    sharded.maintain()
    post_all(sharded, hosts)

    def answer(request):
        if not request.sql.startswith(f"INSERT INTO {step}"):
            return forward(request, sharded.servers[0])
        forward(request, sharded.servers[0], cut_at=len(request.body) * 2 // 3)
        maintainer.kill()
        return HANG_UP

    with ending(sharded.keep_maintaining("--once", through=[scripted(answer)])) as maintainer:
        assert maintainer.wait(60) == -9
    sharded.maintain()
    assert sharded.count("pools", "uniqExact(seconds)") == 3
    expect_same(hosts, sharded)


def test_maintainers_divide_the_hosts(tmp_path, maintained):
    hosts = Archives([plain_host(tmp_path / str(n), f"web-{n}", [0, 1]) for n in range(24)])
    post_all(maintained, hosts)
    maintained.maintain("--share=2/2")
    assert 0 < maintained.samples() < 24 * 14
    maintained.maintain("--share=1/2")
    assert maintained.samples() == 24 * 14
    assert maintained.count("parts", where="seconds = 600") == 24


def test_a_running_maintainer_stores_what_comes(tmp_path, database):
    with ending(database.keep_maintaining()) as maintainer:
        assert "stored 0 minutes" in maintainer.stderr.readline()
        assert "--keep" in database.ship(plain_host(tmp_path / "a", "web", [0]), keep="1d").stderr
        wait_until(lambda: database.samples() == 7)
        maintainer.terminate()
        assert maintainer.wait() == 0


def test_pools_stand_in_where_they_can(tmp_path, maintained, scripted):
    hosts = alike_hosts(tmp_path, 5, [1, 2, 3])
    post_all(maintained, Archives(hosts.archives[:4]))
    maintained.maintain()
    assert copies_read(maintained, scripted, "export", *EVER) == 1
    assert copies_read(maintained, scripted, "export", *between(90, 240)) == 4 + 2
    assert copies_read(maintained, scripted, "export", *EVER, "--host=web-[012]") == 1 + 1
    assert copies_read(maintained, scripted, "export", *EVER, "--unit=db") == 1
    assert copies_read(maintained, scripted, "export", *EVER, "--pod=web-0") == 4
    maintained.post(hosts.archives[4])
    maintained.maintain()
    assert copies_read(maintained, scripted, "export", *EVER) == 2
    expect_same(hosts, maintained)


def test_a_pool_tells_builds_apart_and_can_leave_a_host_out(tmp_path, maintained, scripted):
    def rows_of(number):
        program = "/bin/db", "9c0400" if number < 2 else "1f3a00"
        place = {"cgroup": f"/pod{number}", "program": program}
        return lambda _: [row("db;main", 2**number, **place), row(f"db;only{number}", 1, **place)]

    hosts = Archives([plain_host(tmp_path / str(n), f"web-{n}", [0], rows_of(n)) for n in range(4)])
    post_all(maintained, hosts)
    maintained.maintain()
    assert copies_read(maintained, scripted, "export", *EVER, "--build=9c04") == 1
    assert copies_read(maintained, scripted, "export", *EVER, "--cgroup=/pod1") == 4
    against_rest = ["diff", "--json", "--all", "--base=rest", "--new"]
    assert copies_read(maintained, scripted, *against_rest, "host=web-3", *EVER) == 1 + 1
    for question in (
        ["export", "--build=9c04"],
        ["export", "--cgroup=/pod1"],
        [*against_rest, "host=web-3"],
        [*against_rest, "build=9c04"],
    ):
        assert maintained.read(*question, *EVER).stdout == hosts.read(*question, *EVER).stdout


def test_a_late_minute_outdates_its_pool(tmp_path, maintained, scripted):
    hosts = Archives([plain_host(tmp_path / str(n), f"web-{n}", [0, 1]) for n in range(4)])
    post_all(maintained, hosts)
    maintained.maintain()
    maintained.post(plain_host(tmp_path / "0", "web-0", [2], lambda _: [row("db;late", 100)]))
    maintained.maintain()
    assert maintained.lines() == ["db;late 100", "db;main 56"]
    assert copies_read(maintained, scripted, "export", *EVER) == 1


def test_a_rollup_of_rows_that_are_missing_is_not_listed(tmp_path, maintained, scripted):
    """As on a replica that has the listing, but reads only a part of the rows."""
    maintained.post(plain_host(tmp_path / "a", "web", [0, 1]))

    def answer(request):
        if request.sql.startswith("INSERT INTO samples ("):
            request.target = request.target.replace("sum%28hits%29", "max%28hits%29")
        return forward(request, maintained.servers[0])

    with ending(maintained.keep_maintaining("--once", through=[scripted(answer)])) as maintainer:
        assert "holds 7 of the 14 samples" in maintainer.stderr.readline()
    assert not maintained.count("parts", where="seconds > 60")
    assert maintained.samples() == 14


def test_rows_that_are_lost_for_good_hold_up_no_other_period(tmp_path, maintained):
    archive = plain_host(tmp_path / "a", "web", [0])
    maintained.post(archive)
    maintained.maintain()
    maintained.servers[0].sql(f"TRUNCATE TABLE {maintained.name}.samples")
    maintained.post(plain_host(archive.path, "web", [1, 10, 11]))
    assert "a sum is put off" in maintained.maintain().stderr
    assert maintained.count("parts", "sum(hits)", "seconds > 60") == 14
    assert maintained.profile(*between(600, 1200)).total == 14


def test_a_damaged_file_is_posted_once_it_is_mended(tmp_path, maintained):
    archive = plain_host(tmp_path / "a", "web", [0, 1])
    whole = archive.files()[0].read_bytes()
    archive.files()[0].write_bytes(whole[:-9])
    assert "is truncated" in maintained.post(archive, status=1).stderr
    archive.files()[0].write_bytes(whole)
    assert "sent 1 minute " in maintained.post(archive).stderr
    maintained.maintain()
    assert maintained.samples() == 14


def test_rubbish_in_the_inbox_holds_up_nothing(tmp_path, maintained):
    archive = plain_host(tmp_path / "a", "web", [0])
    archive.read("bundle", "--baseline=0", "-o", tmp_path / "bundle")
    for content in (b"", b"rubbish", archive.files()[0].read_bytes()[:-9]):
        add_to_inbox(maintained, content)
    add_to_inbox(maintained, (tmp_path / "bundle").read_bytes())
    assert maintained.maintain().stderr.count("so it is left out") == 4
    assert not maintained.count("parts")
    maintained.post(archive)
    assert "left out" not in maintained.maintain().stderr
    assert maintained.samples() == 7


def test_the_inbox_is_emptied_only_of_what_is_stored(tmp_path, sharded):
    files = plain_host(tmp_path / "a", "web", [0, 1, 2]).files()
    sharded.maintain()
    add_to_inbox(sharded, files[0].read_bytes(), "now() - 3 * 86400")
    add_to_inbox(sharded, files[1].read_bytes(), "now() - 2 * 86400", version=99)
    add_to_inbox(sharded, files[2].read_bytes())
    wait_until(lambda: sharded.count("inbox") == 3)
    assert "of a later flamelog" in sharded.maintain().stderr
    assert sharded.samples() == 14
    assert (sharded.count("inbox"), sharded.count("taken")) == (2, 1)


def test_minutes_older_than_keep_are_not_stored(tmp_path, database):
    database.maintain(keep=None)
    database.post(plain_host(tmp_path / "a", "web", [minutes_ago(1440 * n) for n in (50, 1)]))
    database.maintain(keep=None)
    assert database.samples() == 7
