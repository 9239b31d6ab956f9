"""What Pyroscope would get, read by Go's pprof, and what is sent again."""

import gzip
import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import xxhash
from format_spec import TEXT
from known_archive import FIRST_MINUTE, add_minute, pod_vitals, row, whole_minute
from profiles import PPROF, Archive, flamelog
from protobufs import pushed
from stand_ins import HANG_UP

OK = (200, b"")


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
    (tmp_path / "sent.pb.gz").write_bytes(pushed(request).pprof)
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
    labels = {"a-b": "x,y}=z", "__name__": "n", "host": "other", "empty": "", "pyroscope_spy": "x"}
    minute = add_recent(archive, rows, vitals, labels=labels)
    server = scripted(lambda _: OK)
    secrets = {**os.environ, "PYROSCOPE_USER": "u", "PYROSCOPE_PASSWORD": "p"}
    assert "sent 1 minute with 20 samples" in ship(archive, server, "--tenant=t-1", env=secrets)

    sent = {pushed(request).labels["service_name"]: request for request in server.requests}
    assert {name: traces(request, tmp_path) for name, request in sent.items()} == {
        "cart": {"cart;main;add": 11, "cart;main;read;vfs_read": 2},
        "ssh.service": {"sshd;main": 3},
        "other": {"kworker;worker_thread": 4},
    }
    cart = sent["cart"]
    assert cart.target == "/push.v1.PusherService/Push"
    assert pushed(cart).labels == {
        **{"__name__": "process_cpu", "__delta__": "false", "pyroscope_spy": "flamelog"},
        **{"service_name": "cart", "host": "web-1", "namespace": "shop"},
        **{"a_b": "x_y__z", "label___name__": "n"},
    }
    start = time.strftime("%F %T", time.localtime(minute))
    assert f"Time: {start} " in pprof(cart, tmp_path, "-raw")
    assert (cart.headers["X-Scope-OrgID"], cart.headers["Authorization"]) == ("t-1", "Basic dTpw")
    assert "Total samples = 130ms" in pprof(cart, tmp_path, "-top")
    assert "samples/count cpu/nanoseconds" in pprof(cart, tmp_path, "-raw")
    assert not pprof(cart, tmp_path, "-tags").strip()

    assert "1 had been sent before" in ship(archive, server, "--tenant=t-1")
    assert len(server.requests) == 3


def error(status, code, message):
    return status, json.dumps({"code": code, "message": message}).encode()


def size_of(request):
    return len(gzip.decompress(pushed(request).pprof))


def add_large(archive, count, padding):
    add_recent(archive, [row(f"db;f{n}{'x' * padding}", 1) for n in range(count)])


def assert_each_stack_once(requests, count, tmp_path):
    pieces = [traces(request, tmp_path) for request in requests]
    assert len(set().union(*pieces)) == sum(map(len, pieces)) == count
    times = {re.search("Time: .*", pprof(each, tmp_path, "-raw"))[0] for each in requests}
    assert len(times) == len(pieces) > 1


@pytest.mark.parametrize("count, padding", [(16_001, 0), (3000, 900)])
def test_a_large_profile_is_split_within_the_limits(archive, scripted, tmp_path, count, padding):
    add_large(archive, count, padding)
    server = scripted(lambda _: OK)
    ship(archive, server)
    assert_each_stack_once(server.requests, count, tmp_path)
    assert max(map(size_of, server.requests)) <= 1 << 20


@pytest.mark.parametrize(
    "reply",
    [
        (413, b""),
        error(400, "invalid_argument", f"labels '{{a={'b' * 500}}}' exceeds the size limit"),
        error(429, "resource_exhausted", "push rate limit (4.0 MiB) exceeded while adding 1 MiB"),
    ],
)
def test_a_profile_is_split_for_a_server_with_lower_limits(archive, scripted, tmp_path, reply):
    add_large(archive, 400, 900)
    server = scripted(lambda request: reply if size_of(request) > 250_000 else OK)
    ship(archive, server)
    assert_each_stack_once([r for r in server.requests if size_of(r) <= 250_000], 400, tmp_path)


def add_two_services(archive):
    vitals = [*pod_vitals("/a", "a"), *pod_vitals("/b", "b")]
    add_recent(archive, [row("db;main", 1, cgroup=pod) for pod in ("/a", "/b")], vitals)


def services(server):
    return "".join(pushed(request).labels["service_name"] for request in server.requests)


def test_what_may_be_temporary_is_tried_again_alone(archive, scripted):
    def run(reply):
        replies = iter([OK, reply, OK])
        server = scripted(lambda _: next(replies))
        return ship(archive, server), server

    add_two_services(archive)
    failures = [(status, b"not now") for status in (400, 401, 404, 422, 429, 500, 503, 504)]
    with ThreadPoolExecutor(9) as pool:
        runs = list(pool.map(run, [*failures, HANG_UP]))
    assert {services(server) for _, server in runs} == {"abb"}
    assert all(server.requests[1].body == server.requests[2].body for _, server in runs)
    assert "HTTP 422: not now" in runs[3][0]
    assert ["could count twice" in log for log, _ in runs] == [False] * 7 + [True] * 2


def test_a_service_over_its_limit_holds_up_no_other(archive, scripted):
    add_two_services(archive)
    replies = iter([error(429, "resource_exhausted", "Maximum active series limit exceeded")])
    server = scripted(lambda _: next(replies, OK))
    ship(archive, server)
    assert services(server) == "aba"


def test_an_invalid_profile_waits_for_the_next_start(archive, scripted):
    add_two_services(archive)
    replies = iter([error(400, "invalid_argument", "invalid labels '{a=series limit}': bad")])
    server = scripted(lambda _: next(replies, OK))
    assert "invalid labels '...': bad" in ship(archive, server, status=1)
    assert services(server) == "ab"
    ship(archive, server)
    assert services(server) == "aba"


def test_what_a_shipper_without_a_ledger_marked_is_not_sent_again(archive, scripted, tmp_path):
    rows = [row(f"db;f{n:05}", 1) for n in range(16_003)]
    add_recent(archive, [*rows, row("db;main", 1, cgroup="/a")], pod_vitals("/a", "a"), id="f" * 32)
    server = scripted(lambda _: OK)
    (tmp_path / "state").mkdir()
    for name in ("other.cpu{service_name=other", "a.cpu{service_name=a"):
        series = f"{name},host=web-1{',namespace=shop' * name.startswith('a')}}}"
        key = "\n".join([server.url, "", "f" * 32, series, "0"])
        (tmp_path / "state" / f"sent-{xxhash.xxh3_64_hexdigest(key)}").touch()
    ship(archive, server)
    (request,) = server.requests
    assert set(traces(request, tmp_path)) == {"db;f16000", "db;f16001", "db;f16002"}


def test_an_outage_loses_only_what_has_grown_too_old(archive, scripted):
    for minutes_ago in (70, 30):
        add_recent(archive, [row("db;main", minutes_ago)], minutes_ago=minutes_ago)
    assert "error: Pyroscope" in ship(archive, SimpleNamespace(url="http://127.0.0.1:1"), status=1)
    log = ship(archive, scripted(lambda _: OK))
    assert "with 30 samples" in log and "1 minute is too old" in log


def test_a_bundle_is_not_sent(archive, scripted):
    add_recent(archive, [row("db;main", 1)])
    server, ticket = scripted(lambda _: OK), archive.path / "ticket.folded.zst"
    archive.read("bundle", "--redact", "-o", ticket)
    assert "Ship the archive" in ship(Archive(ticket), server, status=2)
    assert "is a bundle" in ship(archive, server, status=1)
    assert len(server.requests) == 1
