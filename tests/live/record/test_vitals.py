"""The CPU breakdown, against sysstat's over the same window."""

import json

import pytest
from pytest import approx

pytestmark = pytest.mark.alone

SECONDS = 8


@pytest.fixture(scope="module")
def window(module_box):
    """The selection of the seconds that mpstat and pidstat watched."""
    module_box.compile("timing.c")
    since = module_box.run(f"""
        taskset -c 0 ./timing faults 60 faulting & faulting=$!
        taskset -c 0 ./timing split 60 sharing & sharing=$!
        taskset -c 1 nice ./timing hold 64 niced & niced=$!
        start --pid $faulting,$sharing,$niced --drain 1s
        sleep 1
        since=$((EPOCHSECONDS + 2))
        sleep $(echo $since $EPOCHREALTIME | awk '{{ print $1 - $2 }}')
        LC_ALL=C mpstat -P ALL -o JSON {SECONDS} 1 >mpstat.json & mpstat=$!
        LC_ALL=C pidstat -hurH -p $faulting,$sharing,$niced {SECONDS} 1 >pidstat.txt
        wait $mpstat
        sleep 1.5
        kill -INT $recorder; wait $recorder
        kill $faulting $sharing $niced
        echo $since
    """).stdout
    return "--since", f"@{int(since)}", "--until", f"@{int(since) + SECONDS}"


@pytest.fixture
def by_pidstat(module_box, window):
    header, *lines = (module_box.path / "pidstat.txt").read_text().splitlines()[2:]
    rows = [dict(zip(header.split()[1:], line.split(), strict=True)) for line in lines]
    assert len(rows) == 3
    return {row["Command"]: row for row in rows}


def test_each_cpu_and_the_host_agree_with_mpstat(module_box, window):
    host = json.loads((module_box.path / "mpstat.json").read_text())["sysstat"]["hosts"][0]
    ours = {str(cpu): row for cpu, row in module_box.archive.rows("cpu", "cpu", *window).items()}
    ours["all"] = module_box.archive.stat(*window)["rows"][0]
    for theirs in host["statistics"][0]["cpu-load"]:
        theirs["softirq"] = theirs["soft"]
        for state in ["usr", "nice", "sys", "iowait", "irq", "softirq", "steal", "guest", "idle"]:
            assert ours[theirs["cpu"]][state] == approx(theirs[state], abs=2), (state, theirs)
    assert ours["0"]["sys"] > 5 and ours["1"]["nice"] > 5


@pytest.mark.parametrize("by", ["process", "thread"])
def test_each_process_agrees_with_pidstat(module_box, window, by_pidstat, by):
    ours = module_box.archive.rows(by, "comm", *window)
    columns = {"usr": "%usr", "sys": "%system", "wait": "%wait", "cpu_percent": "%CPU"}
    for name, theirs in by_pidstat.items():
        for field, column in columns.items():
            assert ours[name][field] == approx(float(theirs[column]), abs=2), (name, field)
    assert ours["sharing"]["wait"] > 30


def test_resident_memory_and_build_id_are_the_process_s(module_box, window, by_pidstat):
    ours = module_box.archive.rows("process", "comm", *window)["niced"]
    assert ours["resident_bytes"] == approx(1024 * int(by_pidstat["niced"]["RSS"]), rel=0.02)
    assert ours["resident_bytes"] > 64 << 20
    assert f"Build ID: {ours['build_id']}\n" in module_box.prepare("readelf -n timing")


def test_intervals_add_up_to_the_window(module_box, window):
    whole = module_box.archive.rows("process", "comm", *window)["faulting"]
    parts = module_box.archive.stat("--by", "process", "--interval", "2s", *window)["rows"]
    seconds = [row["cpu_seconds"] for row in parts if row["comm"] == "faulting"]
    assert len(seconds) >= SECONDS / 2
    assert sum(seconds) == approx(whole["cpu_seconds"], rel=0.01)


def test_vitals_hold_the_load_and_the_memory_of_each_node(module_box, window):
    rows = module_box.archive.stat("--vitals", *window)["rows"]
    vitals = {(row["name"], row["of"]): row["value"] for row in rows}
    assert vitals["load.runnable", ""] >= 3
    total = int(module_box.run("awk '/MemTotal/ { print $2 }' /proc/meminfo").stdout) << 10
    assert 0 < vitals["memory.free", "node0"] < total
