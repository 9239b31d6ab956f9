"""/metrics, as Prometheus reads it."""

import subprocess
import time

import pytest
from kernel_stacks import FLOCK, SPIN
from known_archive import FIRST_MINUTE, add_minute, add_storm_until_now, pod_vitals, row
from machines import PROJECT

AWKWARD = 'a"b\\c{d}'


def add_last_minute(archive, rows, vitals=(), **fields):
    number = (int(time.time()) - FIRST_MINUTE) // 60 - 1
    add_minute(archive, rows, vitals, number=number, **fields)
    return FIRST_MINUTE + 60 * (number + 1)


def checked_metrics(server):
    text = server.get("/metrics").body.decode()
    check = [PROJECT / "build/promtool", "check", "metrics"]
    result = subprocess.run(check, input=text, capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    lines = [line.rpartition(" ") for line in text.splitlines() if not line.startswith("#")]
    series = {name.removeprefix("flamelog_"): float(value) for name, _, value in lines}
    assert len(series) == len(lines)
    return series


def test_health_and_pods_have_their_figures(empty, serve):
    rows = [
        row("db;main", 3000, cgroup="/p0/c"),
        row(f"db;{FLOCK};{SPIN}", 1500, cgroup="/p0/c"),
        row("web;[incomplete:no-cfi];f", 1500, pid=2, cgroup="/p1/c"),
    ]
    vitals = [*pod_vitals("/p0", "db-0"), *pod_vitals("/p1", AWKWARD)]
    cost = {"own_cpu_ns": 3 * 10**8, "own_resident_bytes": 1 << 24}
    end = add_last_minute(empty, rows, vitals, lost={"map_full": 7}, **cost)
    series = checked_metrics(serve(empty))
    expected = {
        "last_drain_timestamp_seconds": end,
        "window_seconds": 60,
        'window_lost_samples{cause="map_full"}': 7,
        'window_incomplete_samples{cause="no-cfi"}': 1500,
        "incomplete_ratio": 0.25,
        "recorder_cpu_cores": 0.005,
        "recorder_resident_bytes": 1 << 24,
        'cpu_cores{mode="user"}': 0.75,
        "spin_cores": 0.25,
        'pod_cpu_cores{namespace="shop",pod="db-0"}': 0.75,
        'pod_spin_cores{namespace="shop",pod="db-0"}': 0.25,
        r'pod_cpu_cores{namespace="shop",pod="a\"b\\c{d}"}': 0.25,
    }
    assert {name: series.get(name) for name in expected} == expected


def test_services_and_findings_have_their_figures(empty, serve):
    add_storm_until_now(empty)
    series = checked_metrics(serve(empty))
    expected = {
        'service_cpu_cores{service="web"}': 0.5,
        'service_blocked_threads{service="db"}': 0.5,
        'service_throttled_threads{service="db"}': 0.5,
        'service_throttled_threads{service="web"}': 0,
        'finding{cause="quota-waits",service="db"}': 20,
        "saturated": 0,
    }
    assert {name: series.get(name) for name in expected} == expected


def test_pods_past_the_busiest_are_summed(empty, serve):
    pods = range(300)
    rows = [row("app;main", n + 1, pid=n + 1, cgroup=f"/p{n}/c") for n in pods]
    add_last_minute(empty, rows, [each for n in pods for each in pod_vitals(f"/p{n}", f"app-{n}")])
    cores = {n: v for n, v in checked_metrics(serve(empty)).items() if n.startswith("pod_cpu")}
    assert len(cores) == 100 + 1 and 'pod_cpu_cores{namespace="shop",pod="app-299"}' in cores
    assert sum(cores.values()) == pytest.approx(sum(n + 1 for n in pods) / 6000)


def test_a_silent_recorder_shows_only_when_it_last_wrote(empty, serve):
    server = serve(empty)
    assert checked_metrics(server) == {"last_drain_timestamp_seconds": 0}
    add_minute(empty, [row("db;main", 1)], number=-1_000_000)
    assert checked_metrics(server) == {"last_drain_timestamp_seconds": FIRST_MINUTE - 59_999_940}


def test_a_minute_from_the_future_is_not_the_last_drain(empty, serve):
    end = add_last_minute(empty, [row("db;main", 1)])
    add_minute(empty, [row("db;main", 1)], number=(end - FIRST_MINUTE) // 60 + 365 * 1440)
    assert end in checked_metrics(serve(empty)).values()
