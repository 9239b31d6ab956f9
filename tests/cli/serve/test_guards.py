"""Who may ask the server, what may be asked, and how much."""

import base64
import os
import re
import select
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pytest
from known_archive import FIRST_MINUTE, add_minute, row
from profiles import flamelog
from servers import Server, socket_of, wait_until

ENDLESS = {"match": r"(a*)(a*)\1\2b"}
TOKEN = "0123456789abcdef0123"


@pytest.fixture
def stalling(empty):
    """The query ENDLESS takes minutes on it."""
    add_minute(empty, [row(f"db;{'a' * 200}{n}b", 1) for n in range(500)])
    return empty


@pytest.mark.parametrize("address", ["0.0.0.0:0", ":0", "[::]:0", "192.0.2.1:0"])
def test_an_open_address_needs_a_token(empty, address):
    assert "needs a token" in empty.read("serve", "--listen", address, status=2).stderr


def test_a_taken_port_and_bad_flags_are_named(empty, serve, tmp_path):
    assert "in use" in empty.read("serve", "--listen", serve(empty).port, status=1).stderr
    assert "an address" in flamelog("serve", "--listen", "70000", status=2).stderr
    assert "--workers" in flamelog("serve", "--workers", "0", status=2).stderr
    token = tmp_path / "token"
    assert "cannot read" in flamelog("serve", "--token-file", token, status=1).stderr
    for content, words in (("short", "fewer than 16"), (f"\ufeff{TOKEN}", "byte order mark")):
        token.write_text(content)
        assert words in flamelog("serve", "--token-file", token, status=2).stderr


def test_the_token_guards_every_route(archive, serve, tmp_path):
    (tmp_path / "token").write_text(f"\n{TOKEN}\r\n")
    server = serve(archive, "--token-file", tmp_path / "token")
    basic = base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for path in ("/", "/main.js", "/metrics", "/api/report", "/download/profile.folded"):
        for wrong in ("", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}", "Basic Og=="):
            server.get(path, status=401, headers={"Authorization": wrong})
        for right in (f"Bearer {TOKEN}", f"Basic {basic}"):
            server.get(path, headers={"Authorization": right})
    assert TOKEN not in server.log


def test_only_the_servers_own_names_are_answered(archive, serve):
    server = serve(archive, "--allow-host", "Profiles.example")
    for host in ("localhost:1", "127.0.0.1", "[::1]:8099", "profiles.example:443"):
        server.get("/api/archive", headers={"Host": host})
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example", ""):
        assert "--allow-host" in server.error(421, "/api/archive", headers={"Host": host})


def test_other_sites_may_link_but_not_fetch(archive, serve):
    server, site = serve(archive), {"Sec-Fetch-Site": "cross-site"}
    server.error(403, "/api/report", headers={**site, "Sec-Fetch-Dest": "image"})
    server.get("/", headers={**site, "Sec-Fetch-Dest": "document"})


def test_every_answer_has_the_policy(archive, serve):
    server = serve(archive)
    for path in ("/", "/api/report", "/download/flame.svg", "/nothing"):
        headers = server.get(path, status=None).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert not re.search(r"unsafe|\*|https?:", headers["Content-Security-Policy"])
        assert headers["X-Content-Type-Options"] == "nosniff"


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("/api/report", {"dir": "elsewhere"}),
        ("/api/report", {"di": "elsewhere"}),
        ("/api/flame", {"output": "written.svg"}),
        ("/api/flame", {"help": ""}),
        ("/api/diff", {"base": "dir=elsewhere", "new": "comm=db"}),
    ],
)
def test_a_request_cannot_choose_files(archive, serve, path, query):
    assert re.search("has no parameter|one of these keys", serve(archive).error(400, path, query))


def test_large_requests_and_other_methods_are_refused(archive, serve):
    server = serve(archive)
    assert "8192 bytes" in server.error(414, "/api/report", {"comm": "x" * 8200})
    server.get("/api/report", status=431, headers={"Cookie": "x" * 33000})
    assert server.get("/", status=405, method="POST").headers["Allow"] == "GET, HEAD"
    assert server.get("/api/report", method="HEAD").body == b""


def test_a_slow_query_is_ended(stalling, serve):
    server = serve(stalling, "--timeout", "200ms")
    assert "took more than 200 ms" in server.error(504, "/api/report", ENDLESS)
    assert not server.queries()


def test_a_query_ends_when_its_client_leaves(stalling, serve):
    server = serve(stalling)
    with closing(server.send("/api/report", ENDLESS)):
        wait_until(server.queries)
    wait_until(lambda: not server.queries())


def test_queries_wait_their_turn_and_too_many_are_refused(stalling, serve):
    server = serve(stalling, "--workers", "2")
    stalled = [server.send("/api/report", ENDLESS) for _ in range(2)]
    wait_until(lambda: len(server.queries()) == 2)
    clients = [server.send("/api/report") for _ in range(64 + 1)]
    assert select.select([client.sock for client in clients], [], [], 30)[0]
    assert len(server.queries()) == 2
    server.get("/main.css")
    for client in stalled:
        client.close()
    assert sorted(client.getresponse().status for client in clients) == [200] * 64 + [503]


def test_metrics_wait_for_no_query_and_survive_a_burst(stalling, serve):
    server = serve(stalling, "--workers", "1")
    with ExitStack() as clients:

        def send(*request):
            return clients.enter_context(closing(server.send(*request)))

        stalled = [send("/api/report", ENDLESS) for _ in range(1 + 64 + 1)]
        assert select.select([client.sock for client in stalled], [], [], 30)[0]
        burst = [send("/metrics", (), "GET", {"Connection": "close"}) for _ in range(400)]
        for client in burst:
            answer = client.getresponse()
            assert answer.status == 200
            assert b"flamelog_last_drain_timestamp_seconds 17" in answer.read()


@contextmanager
def dripping(clients):
    """Each sends one more byte of a header every second."""
    is_over = threading.Event()

    def drip():
        while not is_over.wait(1):
            for client in clients:
                with suppress(OSError):
                    client.send(b"x")

    for client in clients:
        with suppress(OSError):
            client.send(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nSlow: ")
    dripper = threading.Thread(target=drip)
    dripper.start()
    try:
        yield
    finally:
        is_over.set()
        dripper.join()
        for client in clients:
            client.close()


def test_slow_senders_keep_nobody_out(archive, serve):
    server = serve(archive)
    with dripping([socket_of(os.geteuid(), server) for _ in range(300)]):
        assert server.json("/api/report")["samples"] == 63


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_a_strangers_crowd_pushes_out_only_its_own(archive, serve):
    server = serve(archive)
    with socket_of(0, server) as patient, dripping([socket_of(65534, server) for _ in range(600)]):
        server.get("/metrics")
        patient.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert patient.recv(12) == b"HTTP/1.1 200"


def test_slow_readers_keep_no_query_waiting(empty, serve):
    long = ";".join(["x" * 1000] * 100)
    add_minute(empty, [row(f"db;{long};{n}", 1) for n in range(460)])
    server = serve(empty)
    readers = [server.send("/download/profile.folded") for _ in range(6)]
    answers = [reader.getresponse() for reader in readers]
    assert sum(answer.length for answer in answers) > 256 << 20
    with closing(server.send("/api/archive")) as client:
        # A reader that is silent for 30 seconds would be dropped for that.
        for _ in range(45):
            if select.select([client.sock], [], [], 1)[0]:
                break
            for answer in answers:
                with suppress(ConnectionResetError):
                    answer.read(256 << 10)
        else:
            pytest.fail("the query still waits")
        assert client.getresponse().status == 200
    for reader in readers:
        reader.close()


@pytest.mark.parametrize(
    "small",
    [
        {"since": f"@{FIRST_MINUTE + 27 * 60}"},
        {"host": "small"},
    ],
    ids=["by time", "by host"],
)
def test_a_query_that_needs_too_much_memory_fails_alone(empty, serve, small):
    for minute in range(27):
        rows = [row(f"db;{minute}-{n}-{'x' * 1000}", 1) for n in range(3000)]
        add_minute(empty, rows, number=minute)
    add_minute(empty, [row("db;main", 1)], number=27, host="small")
    server = serve(empty, "--query-memory", "64M")
    assert "--query-memory" in server.error(507, "/api/report")
    assert server.json("/api/report", **small)["samples"] == 1


def test_stopping_leaves_no_query_behind(stalling):
    with closing(Server(stalling.path)) as server:
        client = server.send("/api/report", ENDLESS)
        wait_until(server.queries)
        (query,) = server.queries()
    client.close()
    assert not Path(f"/proc/{query}").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has privileges to give up")
def test_root_keeps_only_the_right_to_read(archive, serve):
    server = serve(archive)
    server.get("/api/report")
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(re.search(r"CapPrm:\s*(\w+)", status)[1], 16) == 1 << 2  # CAP_DAC_READ_SEARCH
