"""Questions that only a fleet has: cores, one against the rest, and who stands out."""

import json
import os
import random
import shlex
from collections import Counter
from contextlib import closing

import pytest
from browsers import Viewer
from fleets import START, Archives, Database, between, plain_host
from kernel_stacks import FLOCK, SPIN
from known_archive import RETRYING, add_stall, row, seconds
from machines import FLAMELOG
from profiles import Archive, flamelog
from servers import socket_of
from stand_ins import forward
from terminal import Terminal

HOSTS, MINUTES = 8, 12
ALL = between(0, 60 * MINUTES)
OLD, NEW = ("/bin/app", "1f3a00"), ("/bin/app", "9c0400")


def rows_of(number, minute, chance, scale):
    """From minute 6, hosts 0 to 2 run a build with a slow parse. Host 5 logs. Host 7 spins once."""
    is_new = number < 3 and minute >= 6
    shares = {"app;main;serve": 100, "app;main;parse": 60 if is_new else 20}
    shares |= {"app;main;log;write_[k]": 60 * (number == 5), "cron;main": 5}
    shares |= {f"app;main;flock;{FLOCK};{SPIN}": 150 * ((number, minute) == (7, 9))}
    shares[""] = 400 - sum(shares.values())
    for second in range(60):
        for line, n in Counter(chance.choices(list(shares), list(shares.values()), k=400)).items():
            program = ("/bin/cron", "cc") if line[:1] == "c" else NEW if is_new else OLD
            if line:
                pid = 1 + [OLD, NEW, program].index(program)
                yield row(line, n * scale, slice=second, pid=pid, program=program)


def make_fleet(folder, scale=1):
    chance, facts = random.Random(1), {"cpus": 4 * scale}
    return Archives(
        [
            plain_host(
                folder / str(n),
                f"web-{n}",
                range(MINUTES),
                lambda minute, n=n: list(rows_of(n, minute, chance, scale)),
                facts=facts,
            )
            for n in range(HOSTS)
        ]
    )


def ship_all(files, server):
    database = Database(server)
    database.ship(files.archives[0], *(f"--dir={each.path}" for each in files.archives[1:]))
    return database


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return make_fleet(tmp_path_factory.mktemp("fleet"))


@pytest.fixture(scope="module")
def shipped(files, alone):
    return ship_all(files, alone)


@pytest.fixture(params=["files", "shipped"])
def fleet(request):
    return request.getfixturevalue(request.param)


def by_symbol(answer):
    return {each["symbol"]: each for each in answer["rows"]}


def test_the_most_expensive_functions_in_cores(fleet):
    report = fleet.report(*ALL)
    assert report["hosts"] == HOSTS
    assert by_symbol(report)["serve"]["self"]["cores"] == pytest.approx(HOSTS, rel=0.02)
    head, titles, first = fleet.read("report", *ALL).stdout.splitlines()[:3]
    assert "cores on 8 hosts" in head and titles.split()[1] == "Cores"
    assert float(first.split()[1]) == pytest.approx(HOSTS, rel=0.02)


def test_a_change_at_a_moment_counts_its_hosts(fleet):
    diff = fleet.json("diff", "--at", f"@{START + 360}", "--window", "3m")
    (change,) = diff["rows"]
    assert (change["symbol"], change["hosts_changed"], diff["hosts_compared"]) == ("parse", 3, 8)
    assert change["self"]["change"] == pytest.approx(3 * 0.4, rel=0.1)
    by_total = fleet.read("diff", "--at", f"@{START + 360}", "--window", "3m", "--children").stdout
    rows = [line.split()[-6:] for line in by_total.splitlines()]
    assert ["3/8", "app", "and", "others", "[.]", "main"] in rows


def test_one_host_against_the_rest(fleet):
    diff = fleet.json("diff", *between(0, 360), "--new", "host=web-5", "--base", "rest")
    (change,) = diff["rows"]
    assert (diff["unit"], diff["hosts_compared"]) == ("cores per host", 7)
    assert diff["all"]["base"] == pytest.approx(1.25, rel=0.02)
    assert (change["symbol"], change["hosts_changed"]) == ("write", 7)
    assert (change["self"]["base"], change["self"]["new"]) == (0, pytest.approx(0.6, rel=0.05))


def test_one_build_against_the_other_builds_of_its_program(fleet):
    diff = fleet.json("diff", *ALL, "--host=web-[0-4]", "--new", "build=9c04", "--base", "rest")
    (change,) = diff["rows"]
    assert (diff["unit"], diff["hosts_compared"]) == ("cores per replica", 3)
    assert diff["all"]["base"] == pytest.approx(1.2, rel=0.02)
    assert (change["symbol"], change["hosts_changed"]) == ("parse", 3)


def test_explain_names_the_hosts_and_its_commands_work(fleet):
    answer = fleet.json("explain", *ALL, "--limit=0")
    hosts = {each["host"]: each for each in answer["hosts"]["standing_out"]}
    assert list(hosts)[:2] == ["web-7", "web-5"] and not {"web-3", "web-4", "web-6"} & set(hosts)
    assert [hosts[name]["against"] for name in ("web-7", "web-5")] == ["itself", "others"]
    assert hosts["web-5"]["percent"] == pytest.approx(15, rel=0.05)
    assert answer["findings"][0]["host"] == "web-7"
    assert "Spinlock" in flamelog(*shlex.split(hosts["web-7"]["command"])[1:]).stdout
    assert "write" in flamelog(*shlex.split(hosts["web-5"]["command"])[1:]).stdout
    quiet = fleet.read("explain", *ALL, "--host=web-[346]").stdout
    assert "None of the 3 hosts stands out" in quiet


@pytest.mark.parametrize("scale, scanned", [(100, 1), (400, 0)])
def test_of_a_large_fleet_only_the_first_hosts_are_scanned(tmp_path, alone, scale, scanned):
    database = ship_all(make_fleet(tmp_path, scale), alone)
    answer = database.json("explain", *ALL)
    assert (answer["hosts"]["count"], answer["hosts"]["scanned"]) == (HOSTS, scanned)
    assert answer["hosts"]["standing_out"][0]["host"] == "web-7"
    assert [finding["host"] for finding in answer["findings"]] == ["web-7"] * scanned
    assert f"looked for on {scanned} of the hosts" in database.read("explain", *ALL).stdout


def test_explain_finds_where_a_service_slept(tmp_path, alone):
    archive, database = Archive(tmp_path / "archive"), Database(alone)
    archive.path.mkdir()
    add_stall(archive, RETRYING)
    database.ship(archive)
    (finding,) = database.json("explain", *seconds(0, 480))["findings"]
    assert (finding["cause"], finding["function"]) == ("service-stalled", "retry")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_serve_lends_its_credentials_only_to_those_with_its_link(shipped, serve):
    server = serve(Archive(None), "--clickhouse", shipped.url)
    for token, status in (("", 401), (server.token, 200)):
        with socket_of(65534, server) as client:
            request = (
                f"GET /api/archive HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}"
            )
            client.sendall(f"{request}\r\n\r\n".encode())
            assert int(client.recv(12)[-3:]) == status


def test_serve_answers_from_the_fleet(shipped, serve, page):
    server = serve(Archive(None), "--clickhouse", shipped.url)
    since, until = ALL[1::2]
    assert server.json("/api/report", since=since, until=until) == shipped.report(*ALL)
    assert server.json("/api/archive")["since"].startswith("2025-12-01T00:00")
    diff = server.json("/api/diff", since=since, until=until, base="rest", new="host=web-5")
    assert diff["rows"][0]["symbol"] == "write"
    assert "no parameter" in server.error(400, "/api/report", {"clickhouse": shipped.url})
    with page.expect_response("**/api/flame?*") as flame:
        page.goto(server.url)
    assert "serve" in json.dumps(flame.value.json())


def test_hosts_that_end_early_or_lack_the_event_are_told_of(tmp_path, alone):
    hosts = [plain_host(tmp_path / name, name, range(end)) for name, end in (("a", 12), ("b", 11))]
    files = Archives([*hosts, plain_host(tmp_path / "c", "c", range(3), event="cycles")])
    for source in (files, ship_all(files, alone)):
        early, other = source.report(*ALL)["warnings"]
        assert "1 of the 2 hosts stopped" in early and "00:11:00" in early
        assert "leaves out 1 host that did not sample cpu-clock" in other
        assert not source.report(*between(0, 660), "--event=cpu-clock")["warnings"]


def test_the_page_reads_again_what_other_hosts_send_late(tmp_path, alone, serve, page):
    database = ship_all(Archives([plain_host(tmp_path / "a", "a", range(12))]), alone)
    server = serve(Archive(None), "--clickhouse", database.url)
    Viewer(page, server, **{"from": 1000 * START, "to": 1000 * (START + 300)})
    with page.expect_response("**/api/timeline?*interval=*") as timeline:
        database.ship(plain_host(tmp_path / "b", "b", range(13)))
    assert timeline.value.json()["since"].startswith("2025-12-01T00:00")


def test_top_replays_the_fleet_and_says_when_it_is_gone(shipped, scripted, tmp_path):
    proxy = scripted(lambda request: forward(request, shipped.servers[0]))
    command = shlex.join([str(FLAMELOG), "top", "--clickhouse", shipped.url_at(proxy), *ALL])
    with closing(Terminal(tmp_path, command)) as terminal:
        terminal.expect("Functions.*serve")
        proxy.answer = lambda _: (500, b"it is gone")
        terminal.press("-")
        terminal.expect("error: ClickHouse at.*status 1")
