"""What a running process costs, from /proc."""

import os
import re
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PERF_EVENT_PROGRAM, RAW_TRACEPOINT_PROGRAM = "7", "17"


def fields(text):
    return dict(re.findall(r"^(\w+):\s+(\S+)", text, re.MULTILINE))


def descriptors(pid):
    found = []
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            found.append(fields(path.read_text()))
    return found


def bpf_totals(pid):
    """Nanoseconds and runs of its programs on perf events, while BPF statistics are on."""
    programs = [fd for fd in descriptors(pid) if fd.get("prog_type") == PERF_EVENT_PROGRAM]
    return [sum(int(each[key]) for each in programs) for key in ("run_time_ns", "run_cnt")]


def bpf_seconds(pid):
    """Of its samplers and its hook on exits. Iterators count as its own CPU time."""
    kinds = PERF_EVENT_PROGRAM, RAW_TRACEPOINT_PROGRAM
    return (
        sum(int(fd["run_time_ns"]) for fd in descriptors(pid) if fd.get("prog_type") in kinds) / 1e9
    )


def children(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def cpu_seconds(pid):
    """With that of its children, running or ended."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    own = sum(int(path.read_text().split()[0]) for path in threads) / 1e9
    ended = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    total = own + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK")
    for child in children(pid):
        with suppress(OSError):
            total += cpu_seconds(child)
    return total


def resident_bytes(pid):
    return 1024 * int(fields(Path(f"/proc/{pid}/status").read_text())["VmRSS"])


def rollup(pid):
    return fields(Path(f"/proc/{pid}/smaps_rollup").read_text())


def descendants(pid):
    with suppress(OSError):
        for child in children(pid):
            yield child
            yield from descendants(child)


def descendants_bytes(pid):
    """Their anonymous pages, without those that they have shared with it since their fork."""
    own = rollup(pid)
    kilobytes = int(own["Pss_Anon"]) - int(own["Anonymous"])
    for each in descendants(pid):
        # One that has just ended has no pages.
        with suppress(OSError):
            kilobytes += int(rollup(each).get("Pss_Anon", 0))
    return 1024 * kilobytes


def map_bytes(pid):
    """Without the pages that it has mapped, which count as resident already."""
    maps = {fd["map_id"]: int(fd["memlock"]) for fd in descriptors(pid) if "map_type" in fd}
    mapped = re.findall(r"bpf-map\n(?:.*\n)*?Rss: +(\d+)", Path(f"/proc/{pid}/smaps").read_text())
    return sum(maps.values()) - 1024 * sum(map(int, mapped))


@contextmanager
def own_cgroup():
    """A new cgroup (v2). What still runs in it at the end was started there by its user."""
    mount = subprocess.check_output(["findmnt", "-nfo", "TARGET", "-t", "cgroup2"], text=True)
    group = Path(mount.strip()) / f"flamelog-test-{os.getpid()}"
    group.mkdir()
    try:
        yield group
    finally:
        (group / "cgroup.kill").write_text("1")
        while "populated 1" in (group / "cgroup.events").read_text():
            time.sleep(0.05)
        for folder, _, _ in os.walk(group, topdown=False):
            os.rmdir(folder)


def inside(group, *command):
    return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', group, *map(str, command)]
