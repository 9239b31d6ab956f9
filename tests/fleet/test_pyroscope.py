"""What Pyroscope would get, read by Go's pprof, and what is sent again."""

import gzip
import os
import re
import subprocess
import time
from types import SimpleNamespace

import pytest
from format_spec import TEXT
from known_archive import FIRST_MINUTE, add_minute, pod_vitals, row, whole_minute
from profiles import PPROF, Archive, flamelog
from stand_ins import HANG_UP

OK = (200, b"")
NAME = r"[\w.-]+\.cpu\{[a-zA-Z]\w*=[^,{}=]+(,[a-zA-Z]\w*=[^,{}=]+)*\}"


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return Archive(tmp_path / "archive")


def add_recent(archive, rows, vitals=(), minutes_ago=2, **fields):
    number = (int(time.time()) - FIRST_MINUTE) // 60 - minutes_ago
    add_minute(archive, rows, vitals, number=number, **fields)
    return FIRST_MINUTE + 60 * number


def ship(archive, server, *flags, **options):
    folders = ["--dir", archive.path, "--state", archive.path.parent / "state"]
    return flamelog("ship", "--once", "--pyroscope", server.url, *folders, *flags, **options).stderr


def pprof(request, tmp_path, *flags):
    (tmp_path / "sent.pb.gz").write_bytes(request.body)
    return subprocess.check_output([*PPROF, *flags, tmp_path / "sent.pb.gz"], text=True)


def traces(request, tmp_path):
    """Folded stacks, with their samples."""
    text = pprof(request, tmp_path, "-traces", "-sample_index=samples")
    blocks = [block.split() for block in re.split(r"-+\+-+\n", text)[1:-1]]
    return {";".join(reversed(frames)): int(count) for count, *frames in blocks}


def test_a_profile_for_each_service_and_minute(archive, scripted, tmp_path):
    rows = [
        row("cart;main;add", 5, pid=1, cgroup="/p0/c"),
        row("cart;main;add", 6, pid=2, slice=9, cgroup="/p1/c"),
        row("cart;main;read;vfs_read_[k]", 2, pid=2, cgroup="/p1/c"),
        row("sshd;main", 3, pid=3, cgroup="/ssh"),
        row("kworker;worker_thread_[k]", 4, pid=4),
    ]
    vitals = [*pod_vitals("/p0", "cart-a"), *pod_vitals("/p1", "cart-b")]
    vitals += [whole_minute("id.workload", pod, TEXT, "cart") for pod in ("/p0", "/p1")]
    vitals += [whole_minute("id.unit", "/ssh", TEXT, "ssh.service")]
    labels = {"a-b": "x,y}=z", "__name__": "n", "host": "other", "empty": ""}
    minute = add_recent(archive, rows, vitals, labels=labels)
    server = scripted(lambda _: OK)
    secrets = {**os.environ, "PYROSCOPE_USER": "u", "PYROSCOPE_PASSWORD": "p"}
    assert "sent 1 minute with 20 samples" in ship(archive, server, "--tenant=t-1", env=secrets)

    sent = {request.query["name"].partition(".cpu{")[0]: request for request in server.requests}
    assert {name: traces(request, tmp_path) for name, request in sent.items()} == {
        "cart": {"cart;main;add": 11, "cart;main;read;vfs_read": 2},
        "ssh.service": {"sshd;main": 3},
        "other": {"kworker;worker_thread": 4},
    }
    cart = sent["cart"]
    assert cart.target.startswith("/ingest?") and re.fullmatch(NAME, cart.query["name"])
    assert "{service_name=cart,host=web-1,namespace=shop,a_b=x_y__z," in cart.query["name"]
    assert [cart.query[key] for key in ("from", "until", "format")] == [
        *(str(minute), str(minute + 60), "pprof")
    ]
    assert (cart.headers["X-Scope-OrgID"], cart.headers["Authorization"]) == ("t-1", "Basic dTpw")
    assert "Total samples = 130ms" in pprof(cart, tmp_path, "-top")
    assert "samples/count cpu/nanoseconds" in pprof(cart, tmp_path, "-raw")
    assert not pprof(cart, tmp_path, "-tags").strip()

    assert "1 had been sent before" in ship(archive, server, "--tenant=t-1")
    assert len(server.requests) == 3


@pytest.mark.parametrize("count, padding", [(20_000, 0), (6000, 900)])
def test_a_large_profile_is_split_within_the_limits(archive, scripted, tmp_path, count, padding):
    add_recent(archive, [row(f"db;f{n}{'x' * padding}", 1) for n in range(count)])
    server = scripted(lambda _: OK)
    ship(archive, server)
    pieces = [traces(request, tmp_path) for request in server.requests]
    assert len(pieces) == 2 and len(pieces[0] | pieces[1]) == sum(map(len, pieces)) == count
    assert max(map(len, pieces)) <= 16_000
    assert max(len(gzip.decompress(request.body)) for request in server.requests) <= 4 << 20
    times = {re.search("Time: .*", pprof(each, tmp_path, "-raw"))[0] for each in server.requests}
    assert len(times) == 2


@pytest.mark.parametrize("status", [401, 404, 429, 500, 503])
def test_a_profile_that_was_not_taken_is_sent_again_alone(archive, scripted, status):
    vitals = [*pod_vitals("/a", "a"), *pod_vitals("/b", "b")]
    add_recent(archive, [row("db;main", 1, cgroup=pod) for pod in ("/a", "/b")], vitals)
    replies = iter([OK, (status, b"not now"), OK])
    server = scripted(lambda _: next(replies))
    assert f"HTTP {status}: not now" in ship(archive, server)
    first, second, third = (request.query["name"] for request in server.requests)
    assert first != second == third


@pytest.mark.parametrize(
    "reply, words",
    [
        ((400, b"bad"), "refused"),
        ((413, b""), "refused"),
        ((422, b""), "refused"),
        ((504, b""), "may have taken"),
        (HANG_UP, "may have taken"),
    ],
)
def test_a_profile_that_was_refused_or_may_be_there_is_skipped(archive, scripted, reply, words):
    for minutes_ago in (3, 2):
        add_recent(archive, [row("db;main", 1)], minutes_ago=minutes_ago)
    replies = iter([reply, OK])
    server = scripted(lambda _: next(replies))
    assert words in ship(archive, server)
    ship(archive, server)
    assert len({request.query["from"] for request in server.requests}) == len(server.requests) == 2


def test_an_outage_loses_only_what_has_grown_too_old(archive, scripted):
    for minutes_ago in (70, 30):
        add_recent(archive, [row("db;main", minutes_ago)], minutes_ago=minutes_ago)
    assert "error: Pyroscope" in ship(archive, SimpleNamespace(url="http://127.0.0.1:1"), status=1)
    assert not list((archive.path.parent / "state").iterdir())
    log = ship(archive, scripted(lambda _: OK))
    assert "with 30 samples" in log and "1 minute is too old" in log


def test_a_clock_that_was_a_year_ahead_has_no_profile_sent_twice(archive, scripted):
    add_recent(archive, [row("db;main", 1)])
    server = scripted(lambda _: OK)
    ship(archive, server)
    for mark in (archive.path.parent / "state").iterdir():
        os.utime(mark, (0, time.time() - 365 * 86400))
    ship(archive, server)
    assert len(server.requests) == 1


def test_a_bundle_is_not_sent(archive, scripted):
    add_recent(archive, [row("db;main", 1)])
    server, ticket = scripted(lambda _: OK), archive.path / "ticket.folded.zst"
    archive.read("bundle", "--redact", "-o", ticket)
    assert "Ship the archive" in ship(Archive(ticket), server, status=2)
    assert "is a bundle" in ship(archive, server, status=1)
    assert len(server.requests) == 1
