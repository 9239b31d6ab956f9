"""What an OTLP server gets, and what is sent again after each of its answers."""

import gzip
import os
import resource
import signal
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from known_archive import add_minute, row
from profiles import FLAMELOG, Archive, flamelog
from protobufs import by_stack, field, samples_in, samples_posted
from stand_ins import HANG_UP

OK = (200, b"")


@pytest.fixture
def archive(tmp_path):
    """Two minutes, of 1 and 2 samples."""
    (tmp_path / "archive").mkdir()
    archive = Archive(tmp_path / "archive")
    for number in (0, 1):
        add_minute(archive, [row(f"db;f{number}", 1 + number)], number=number)
    return archive


def arguments(archive, server):
    folders = ["--dir", archive.path, "--state", archive.path.parent / "state"]
    return "ship", "--otlp", server.url, *folders


def ship(archive, server, *flags, status=0, **variables):
    env = os.environ | {f"OTEL_EXPORTER_OTLP_{key}": str(text) for key, text in variables.items()}
    return flamelog(*arguments(archive, server), "--once", *flags, status=status, env=env).stderr


def replying(*replies):
    rest = iter(replies)
    return lambda _: next(rest, OK)


def stacks(server):
    return [sample.stack for sample in samples_posted(*server.requests)]


def add_large_minute(archive, count, padding):
    rows = [row(f"big;g{n}{'x' * padding}", 1) for n in range(count)]
    add_minute(archive, rows, number=2)
    return archive.profile().lines


def test_each_minute_is_sent_once(archive, scripted):
    server = scripted(replying())
    assert "sent 2 minutes with 3 samples" in ship(archive, server)
    assert by_stack(samples_posted(*server.requests)) == {"db;f0": 1, "db;f1": 2}
    request = server.requests[0]
    assert request.target == "/v1development/profiles"
    assert request.headers["Content-Type"] == "application/x-protobuf"
    assert request.headers["otlp-profiles-development-version"] == "1"
    server.url += "/"
    assert "2 had been sent before" in ship(archive, server)
    assert len(server.requests) == 2


def test_only_the_protocol_s_statuses_are_tried_again(archive, scripted):
    def run(reply):
        server = scripted(replying(OK, reply))
        return ship(archive, server), server

    replies = [(429, b""), (503, field(2, b"not\x1b now")), (502, b""), (504, b""), HANG_UP]
    with ThreadPoolExecutor() as pool:
        logs, servers = zip(*pool.map(run, replies), strict=True)
    for log, server in zip(logs, servers, strict=True):
        assert "sent 2 minutes with 3 samples" in log and "; 0 had been" in log
        assert stacks(server) == ["db;f0", "db;f1", "db;f1"]
        first, second, third = (sample.id for sample in samples_posted(*server.requests))
        assert first != second == third
    assert r"HTTP 503: not\x1b now" in logs[1]
    assert ["could count twice" in log for log in logs] == [False, False, True, True, True]


@pytest.mark.parametrize("status", [400, 401, 404, 500])
def test_a_refused_minute_waits_for_the_next_start(archive, scripted, status):
    server = scripted(replying((status, field(1, 3) + field(2, b"no"))))
    assert f"HTTP {status}: no\n" in ship(archive, server, status=1)
    assert stacks(server) == ["db;f0", "db;f1"]
    ship(archive, server)
    assert stacks(server) == ["db;f0", "db;f1", "db;f0"]


def test_retry_after_is_obeyed(archive, scripted):
    times, answer = [], replying((429, b"", {"Retry-After": "1"}))
    ship(archive, scripted(lambda request: times.append(time.monotonic()) or answer(request)))
    assert times[1] - times[0] > 1.4


def test_a_partial_success_is_told_and_not_sent_again(archive, scripted):
    partial, advice = field(1, 1) + field(2, b"too old"), field(2, b"use \x1bgRPC")
    server = scripted(replying((200, field(1, partial)), (200, field(1, advice))))
    log = ship(archive, server, status=1)
    assert "1 profile, for good: too old" in log and r"says: use \x1bgRPC" in log
    ship(archive, server)
    assert len(server.requests) == 2


def test_a_login_page_is_no_success(archive, scripted):
    server = scripted(replying((200, b"<html>", {"Content-Type": "text/html"})))
    assert "a web page" in ship(archive, server)
    assert stacks(server) == ["db;f0", "db;f0", "db;f1"]


def test_a_large_minute_is_split_before_it_is_sent(archive, scripted):
    stored = add_large_minute(archive, 4000, 900)
    server = scripted(replying())
    ship(archive, server)
    assert by_stack(samples_posted(*server.requests)) == stored
    assert max(len(gzip.decompress(request.body)) for request in server.requests) <= 3 << 20


def test_pieces_that_were_taken_stay_so_across_a_restart(archive, scripted):
    stored, taken, refusals = add_large_minute(archive, 200, 500), [], [(401, b"")]

    def answer(request):
        if len(gzip.decompress(request.body)) > 20_000:
            return 413, b""
        if len(taken) == 5 and refusals:
            return refusals.pop()
        taken.append(request)
        return OK

    server = scripted(answer)
    ship(archive, server, status=1)
    before = len(server.requests)
    ship(archive, server)
    assert by_stack(samples_posted(*taken)) == stored and len(server.requests) == before + 1


@pytest.mark.parametrize("stop, copies", [(signal.SIGTERM, 1), (signal.SIGKILL, 2)])
def test_a_stop_during_a_request_loses_nothing(archive, scripted, stop, copies):
    has_arrived, was_stopped = threading.Event(), threading.Event()
    server = scripted(lambda _: has_arrived.set() or was_stopped.wait(30) and OK)
    with subprocess.Popen([FLAMELOG, *arguments(archive, server)]) as shipper:
        has_arrived.wait(30)
        shipper.send_signal(stop)
        was_stopped.set()
    assert ("could count twice" in ship(archive, server)) == (copies == 2)
    assert stacks(server) == ["db;f0"] * copies + ["db;f1"]


def test_shippers_with_one_state_take_turns(archive, scripted):
    server = scripted(lambda _: time.sleep(0.1) or OK)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: ship(archive, server), range(3)))
    assert stacks(server) == ["db;f0", "db;f1"]


def test_a_full_disk_has_nothing_sent_twice(archive, scripted):
    def leave_room_for_one_record():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))

    server = scripted(replying())
    command = *arguments(archive, server), "--once"
    log = flamelog(*command, status=1, preexec_fn=leave_room_for_one_record).stderr
    assert "cannot keep what was sent" in log and stacks(server) == ["db;f0"]


def test_the_ledger_forgets_what_retention_has_deleted(archive, scripted):
    def ledger_bytes():
        return sum(file.stat().st_size for file in archive.path.parent.glob("state/*/*"))

    server = scripted(replying())
    later = add_minute(archive, [row("db;later", 1)], number=1440)
    ship(archive, server)
    state = archive.path.parent / "state"
    ship(Archive(later), server, "--state", state)
    ship(archive, server)
    before = ledger_bytes()
    for file in archive.path.glob("2026-12-25/*"):
        file.unlink()
    ship(archive, server)
    assert ledger_bytes() == before / 3 and len(server.requests) == 3


def test_headers_come_from_a_file_and_the_environment(archive, scripted, tmp_path):
    (tmp_path / "headers").write_bytes(b"\xef\xbb\xbf# keys\r\nApi-Key: a:b \r\n\r\n")
    server = scripted(replying())
    variables = {"HEADERS": "unused=1", "COMPRESSION": "none"}
    variables["PROFILES_HEADERS"] = "api-key=other, Authorization=Bearer%20t=="
    ship(archive, server, "--headers", tmp_path / "headers", "--tenant=t", **variables)
    headers = server.requests[0].headers
    assert [headers[key] for key in ("Api-Key", "Authorization")] == ["a:b", "Bearer t=="]
    assert headers["X-Scope-OrgID"] == "t"
    assert not {"api-key", "unused", "Content-Encoding"} & headers.keys()
    assert by_stack(samples_in(server.requests[0].body)) == {"db;f0": 1}


def test_certificates_come_from_the_environment(archive, scripted, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    server = scripted(replying(), tls)
    ship(archive, server, CERTIFICATE=certificate, CLIENT_CERTIFICATE=certificate, CLIENT_KEY=key)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "variable, text, words",
    [
        ("HEADERS", "a=1,secret", "entry 2 of $OTEL_EXPORTER_OTLP_HEADERS must be NAME=VALUE"),
        ("HEADERS", "a=secret%0d%0aHost:x", "a control character"),
        ("HEADERS", "a=secret%", "like %20"),
        ("HEADERS", "content-length=1", "describes the body"),
        ("COMPRESSION", "zstd", "gzip or none"),
        ("TIMEOUT", "5s", "milliseconds"),
        ("CLIENT_KEY", "/no/key", "cannot read /no/key"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(archive, scripted, variable, text, words):
    server = scripted(replying())
    log = ship(archive, server, status=1, **{variable: text})
    assert words in log and "secret" not in log and not server.requests


def test_bad_usage(archive, scripted, tmp_path):
    server = scripted(replying())
    (tmp_path / "headers").write_text("\nBearer secret\n")
    log = ship(archive, server, "--headers", tmp_path / "headers", status=1)
    assert "line 2 of" in log and "secret" not in log
    assert "give either" in ship(archive, server, "--pyroscope", server.url, status=2)
    assert "cannot keep" in ship(archive, server, "--state", tmp_path / "headers", status=1)
