"""soak.py [MINUTES]: process, binary and cgroup churn at 990 Hz. It fails if the recorder grows."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cost
import gauges
from machines import WORKLOADS

# Each round is a new cgroup and three new processes, one of them of a new binary.
CHURN = """for ((n = 0; ; n++)); do
    mkdir "$1/$n"; cp spinner copy; echo $n >>copy
    (echo $BASHPID >"$1/$n/cgroup.procs"; ./spinner 0.004; ./spinner 0.004; exec ./copy 0.02)
    rm copy; rmdir "$1/$n"; echo $n >rounds
done"""
SLACK = {"memory and maps, MB": 2, "descriptors": 4, "mappings": 200}


def read(pid: int) -> tuple[float, int, int]:
    memory = gauges.resident_bytes(pid) + gauges.map_bytes(pid)
    mappings = Path(f"/proc/{pid}/maps").read_text().count("\n")
    return memory / 1e6, len(os.listdir(f"/proc/{pid}/fd")), mappings


def main(minutes: int) -> None:
    readings = []
    with tempfile.TemporaryDirectory(prefix="flamelog-soak-") as name, gauges.own_cgroup() as group:
        folder = Path(name)
        subprocess.run(
            ["gcc", "-O2", WORKLOADS / "spinner.c", "-o", folder / "spinner"], check=True
        )
        flags = ["-F", 990, "--drain", "500ms", "--max-size", "4M", "--cache-size", "16M"]
        churn = gauges.inside(group, "bash", "-ec", CHURN, "churn", group)
        with (
            cost.recorder(folder, "--cgroup", group, *flags) as tool,
            cost.running(churn, cwd=name),
        ):
            for minute in range(1, minutes + 1):
                seconds = [time.sleep(1) or read(tool.pid) for _ in range(60)]
                readings.append([statistics.median(each) for each in zip(*seconds, strict=True)])
                figures = zip(SLACK, readings[-1], strict=True)
                print(minute, *(f"{name}: {n:.1f}" for name, n in figures), sep="; ", flush=True)
            rounds = int((folder / "rounds").read_text() or 0)
        log = tool.stderr.read()
        cuts = tool.archive.report()["quality"]["incomplete"]
    print(f"{rounds} binaries and cgroups\n{log}Incomplete in the minutes that were kept: {cuts}")
    # The first third is for the caches to fill.
    third = minutes // 3
    failures = [] if "; 0 lost" in log else ["samples were lost"]
    for (name, slack), series in zip(SLACK.items(), zip(*readings, strict=True), strict=True):
        middle, last = max(series[third : 2 * third]), statistics.median(series[2 * third :])
        failures += [f"{name} grew from {middle} to {last}"] * (last > middle + slack)
    sys.exit("; ".join(failures) or None)


main(int(sys.argv[1]) if sys.argv[1:] else 30)
