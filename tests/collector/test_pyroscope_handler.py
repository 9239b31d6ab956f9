"""Pyroscope's own Connect handler reads the pushes, and encodes the errors."""

import json
import subprocess
import time

from known_archive import FIRST_MINUTE, add_minute, row
from machines import BUILD
from profiles import Archive, flamelog

FAILURES = [
    "unavailable:no ingester is up",
    "invalid_argument:the profile with labels '{host=\"a\"}' exceeds the size limit",
    "resource_exhausted:push rate limit (4.0 MiB) exceeded while adding 1 MiB",
]


def test_a_large_profile_arrives_whole_after_failures(tmp_path):
    rows = [row(f"db;f{n}{'x' * 900}", 2) for n in range(3500)]
    add_minute(Archive(tmp_path), rows, number=(int(time.time()) - FIRST_MINUTE) // 60 - 2)
    handler = [BUILD / "pyroscope-handler", *FAILURES]
    with subprocess.Popen(handler, stdout=subprocess.PIPE, text=True) as server:
        try:
            url, folders = server.stdout.readline().strip(), ["--dir", tmp_path]
            log = flamelog("ship", "--once", "--pyroscope", url, *folders, "--state", tmp_path)
        finally:
            server.terminate()
        taken = [json.loads(line) for line in server.stdout]
    assert "HTTP 503: unavailable: no ingester is up" in log.stderr
    assert sum(piece["samples"] for piece in taken) == 7000
    assert max(piece["bytes"] for piece in taken) <= 1 << 20
    assert {piece["labels"]["service_name"] for piece in taken} == {"other"}
