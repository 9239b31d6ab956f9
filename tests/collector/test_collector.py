"""The real OpenTelemetry Collector, which writes what it takes to a file as JSON."""

import csv
import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from datetime import datetime
from urllib.request import Request, urlopen

import pytest
from format_spec import Row
from known_archive import add_minute, pod_vitals, row
from machines import BUILD, FLAMELOG
from profiles import Archive, flamelog
from protobufs import by_stack, samples_in

OUTAGE_SECONDS = int(os.environ.get("OUTAGE_SECONDS", "600"))
LONGEST_BACKOFF = 300
WORKLOAD = """
import os, sys, time
def count():
    return sum(n * n for n in range(200_000))
while not os.path.exists(sys.argv[1]):
    count(), os.urandom(1 << 20), time.sleep(0.1)
"""


def wait_until(is_done, seconds):
    deadline = time.monotonic() + seconds
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


class Collector:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.output = f"http://127.0.0.1:{self.port}", folder / "taken.json"

    def is_up(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))

    @contextmanager
    def up(self, **http):
        http["endpoint"] = f"127.0.0.1:{self.port}"
        config = {
            "receivers": {"otlp": {"protocols": {"http": http}}},
            "exporters": {"file": {"path": str(self.output), "append": True}},
            "service": {
                "pipelines": {"profiles": {"receivers": ["otlp"], "exporters": ["file"]}},
                "telemetry": {"metrics": {"level": "none"}, "logs": {"level": "warn"}},
            },
        }
        path = self.output.with_name("collector.yaml")
        path.write_text(json.dumps(config))
        gate = "--feature-gates=service.profilesSupport"
        with running(BUILD / "collector/otelcol", "--config", path, gate):
            wait_until(self.is_up, 30)
            yield

    def samples(self):
        lines = self.output.read_text().split("\n")[:-1]
        return [sample for line in lines for sample in samples_in(json.loads(line))]


@pytest.fixture
def collector(tmp_path):
    return Collector(tmp_path)


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "archive").mkdir()
    return Archive(tmp_path / "archive")


def ship(archive, collector):
    folders = ["--dir", archive.path, "--state", archive.path.parent / "state"]
    return "ship", "--otlp", collector.url, *folders


def test_it_reads_an_export_as_the_quick_tests_do(archive, collector):
    script = [("py", ""), ("f (a.py:3)_[j]", "[python]"), ("bad\udcff", "")]
    rows = [row("db;main;add_[i]", 3, source=("a.c", 4), address=64), Row(script, cgroup="/p")]
    add_minute(archive, rows, pod_vitals("/p", "cart-0"))
    add_minute(archive, [row("db;sum", 10**9, program=("/bin/db", "9c04"))], number=1)
    path = archive.path / "out.otlp"
    archive.read("export", "-o", path)
    headers = {"Content-Type": "application/x-protobuf"}
    with collector.up():
        urlopen(Request(f"{collector.url}/v1development/profiles", path.read_bytes(), headers))
    assert collector.samples() == samples_in(path.read_bytes())
    assert len(collector.samples()) == 3


def test_a_minute_is_split_to_fit_a_low_limit(archive, collector):
    add_minute(archive, [row(f"db;f{n}{'x' * 500}", 1 + n % 3) for n in range(2000)])
    with collector.up(max_request_body_size=100_000):
        flamelog(*ship(archive, collector), "--once")
    assert by_stack(collector.samples()) == archive.profile().lines
    assert collector.output.read_text().count("\n") > 10


def by_thread_and_time(archive):
    """The archive's samples and nanoseconds, for each thread and second."""
    samples, weights = Counter(), Counter()
    for each in csv.DictReader(archive.read("export", "--format=csv").stdout.splitlines()):
        key = int(each["tid"]), int(datetime.fromisoformat(each["time"]).timestamp())
        samples[key] += int(each["samples"])
        weights[key] += int(each["weight"])
    return samples, weights


@pytest.mark.skipif(os.geteuid() != 0, reason="recording needs root")
def test_a_recording_arrives_once_across_an_outage(archive, collector, tmp_path, report):
    stop, shipper = tmp_path / "stop", [FLAMELOG, *ship(archive, collector)]
    record = [FLAMELOG, "record", "--dir", archive.path, "--", sys.executable, "-c", WORKLOAD, stop]
    with running(*record) as recorder, ExitStack() as stack:
        stack.callback(stop.touch)
        first = stack.enter_context(running(*shipper))
        with collector.up():
            wait_until(collector.samples, 120)
        before, went_down = len(collector.samples()), time.monotonic()
        time.sleep(OUTAGE_SECONDS / 10)
        first.kill()
        stack.enter_context(running(*shipper))
        time.sleep(OUTAGE_SECONDS * 9 / 10)
        with collector.up():
            came_up = time.monotonic()
            stop.touch()
            assert recorder.wait() == 0
            stored, weights = by_thread_and_time(archive)
            wait_until(
                lambda: by_stack(collector.samples()).total() >= stored.total(),
                LONGEST_BACKOFF + 60,
            )
            caught_up = time.monotonic()
            assert "sent 0 minutes" in flamelog(*shipper[1:], "--once").stderr

    samples = collector.samples()
    taken = Counter((s.thread["thread.id"], at // 10**9) for s in samples for at in s.times)
    assert taken == stored and 0 < before < len(samples)
    assert by_stack(samples, "weight").total() == weights.total()
    locations = [location for sample in samples for location in sample.locations]
    assert {"kernel", "native", "cpython"} <= {location.type for location in locations}
    assert any(location.build_id for location in locations)
    report(
        f"{taken.total()} samples and {weights.total()} ns arrived once. The outage took "
        f"{came_up - went_down:.0f} s, and catching up {caught_up - came_up:.0f} s."
    )
