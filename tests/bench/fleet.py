"""An hour of 200 generated hosts, sent to one ClickHouse server and read back."""

import os
import resource
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import gauges
from clickhouses import ClickHouse, wait_until
from cost import show
from long_ranges import FIRST, grow, measure
from machines import FLAMELOG

HOSTS, CPUS, MINUTES = 200, 4, 60
HOUR = f"--since @{FIRST} --until @{FIRST + 60 * MINUTES}"
QUESTIONS = {
    "flame": f"flame {HOUR}",
    "flame, from 00:03:30 to 00:56:30": f"flame --since @{FIRST + 210} --until @{FIRST + 3390}",
    "flame --host": f"flame {HOUR} --host host-7",
    "flame --unit": f"flame {HOUR} --unit service-3",
    "flame --match": f"flame {HOUR} --match ^dictFind$",
    "report": f"report {HOUR}",
    "timeline": f"timeline {HOUR} --interval 1m",
    "stat --by host": f"stat {HOUR} --by host",
    "locks": f"locks {HOUR}",
    "diff --base rest": f"diff {HOUR} --new host=host-7 --base rest",
    "explain": f"explain {HOUR}",
}


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def load(server: ClickHouse, archives: list[Path]) -> None:
    def ship(archive: Path) -> float:
        flags = ["--once", "--keep=none", "--dir", archive, "--clickhouse", server.url]
        return measure([FLAMELOG, "ship", *flags])[1]

    def is_at_rest() -> bool:
        return not any(time.sleep(0.5) or server.sql("SELECT 1 FROM system.merges") for _ in "1234")

    start, sent, spent = time.monotonic(), loopback_bytes(), children_seconds()
    peaks = [ship(archives[0])]
    with ThreadPoolExecutor(os.cpu_count()) as shippers:
        peaks += shippers.map(ship, archives[1:])
    seconds, sent = time.monotonic() - start, loopback_bytes() - sent
    wait_until(is_at_rest, 1800)
    samples = int(server.sql("SELECT sum(hits) FROM flamelog.parts WHERE seconds = 60"))
    show("samples", [samples / 1e6], " million", 0)
    show("distinct stacks", [int(server.sql("SELECT uniqExact(id) FROM flamelog.stacks"))], "", 0)
    show("ingest, with rollups", [samples / seconds / 1e6], " million samples a second")
    show("server CPU, with merges", [1e6 * gauges.cpu_seconds(server.process.pid) / samples], " us")
    show("shipper CPU", [1e6 * (children_seconds() - spent) / samples], " us a sample")
    show("shipper memory", peaks, " MB", 0)
    show("on the network", [sent / samples], " bytes a sample", 1)
    sizes = "SELECT table, sum(bytes_on_disk) FROM system.parts WHERE active GROUP BY table"
    sizes = {name: int(size) for name, size in map(str.split, server.sql(sizes).splitlines())}
    for name, size in [("all tables", sum(sizes.values())), *sorted(sizes.items())]:
        show(f"on disk, {name}", [size / samples], " bytes a sample")
    files = sum(file.stat().st_size for each in archives for file in each.glob("*/*"))
    show("in the archives", [files / samples], " bytes a sample")


def ask(server: ClickHouse, archives: list[Path]) -> None:
    answers = {}
    for name, question in QUESTIONS.items():
        runs = [
            measure([FLAMELOG, *question.split(), "--clickhouse", server.url]) for _ in range(5)
        ]
        show(name, [seconds for seconds, _, _ in runs], " s")
        answers[name] = runs[0][2]
    folders = [f"--dir={archive}" for archive in archives]
    seconds, _, picture = measure([FLAMELOG, *QUESTIONS["flame"].split(), *folders])
    show("flame from the hosts' files, without blocks", [seconds], " s")
    assert picture == answers["flame"], "ClickHouse has changed the picture"


def run(real: Path, folder: Path) -> None:
    print(f"\nAn hour of {HOSTS} hosts, each with {CPUS} CPUs that are 80% busy\n", flush=True)
    archives = [folder / "fleet" / f"host-{number}" for number in range(HOSTS)]
    for archive in archives:
        grow(real, archive, FIRST, MINUTES, CPUS, archive.name)
    with closing(ClickHouse(folder / "fleet/clickhouse").start()) as server:
        load(server, archives)
        ask(server, archives)
    shutil.rmtree(folder / "fleet")
