"""An hour of 200 generated hosts, sent to one ClickHouse server, copied to a day and read back."""

import resource
import shutil
import time
from contextlib import closing
from pathlib import Path

import gauges
from clickhouses import ClickHouse, wait_until
from cost import show
from long_ranges import FIRST, grow, measure
from machines import FLAMELOG

HOSTS, CPUS, MINUTES = 200, 4, 60
DAY = 86400


def between(first: int, end: int) -> str:
    return f"--since @{FIRST + first} --until @{FIRST + end}"


RANGES = {
    "an hour": between(0, 3600),
    "an hour from 00:33:30": between(2010, 3600 + 2010),
    "a day from 00:33:30": between(2010, DAY + 2010),
}
POOLED_QUESTIONS = [
    *("flame", "report", "locks", "flame --match ^dictFind$", "flame --unit service-3"),
]
# Only the first hour has each host's own rows.
HOUR_QUESTIONS = [
    "flame --host host-7",
    "timeline --interval 1m",
    "stat --by host",
    "diff --new host=host-7 --base rest",
    "explain",
]


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def wait_for_merges(server: ClickHouse) -> None:
    def is_at_rest() -> bool:
        return not any(time.sleep(0.5) or server.sql("SELECT 1 FROM system.merges") for _ in "1234")

    wait_until(is_at_rest, 1800)


def load(server: ClickHouse, archives: list[Path]) -> None:
    once = ["--once", "--clickhouse", server.url]
    maintain = [FLAMELOG, "maintain", *once, "--keep=none"]
    measure(maintain)
    sent, spent = loopback_bytes(), children_seconds()
    peaks = [
        measure([FLAMELOG, "ship", *once, "--dir", each, "--state", each.parent / "state"])[1]
        for each in archives
    ]
    sent, shipping, start = loopback_bytes() - sent, children_seconds() - spent, time.monotonic()
    maintainer_peak = measure(maintain)[1]
    seconds, maintaining = time.monotonic() - start, children_seconds() - spent - shipping
    wait_for_merges(server)
    samples = int(server.sql("SELECT sum(hits) FROM flamelog.parts WHERE seconds = 60"))
    show("samples", [samples / 1e6], " million", 0)
    show("distinct stacks", [int(server.sql("SELECT uniqExact(id) FROM flamelog.stacks"))], "", 0)
    show(
        "one maintainer, with rollups and pools",
        [samples / seconds / 1e6],
        " million samples a second",
    )
    show("server CPU, with merges", [1e6 * gauges.cpu_seconds(server.process.pid) / samples], " us")
    show("shipper CPU", [1e6 * shipping / samples], " us a sample")
    show("shipper memory", peaks, " MB", 0)
    show("maintainer CPU", [1e6 * maintaining / samples], " us a sample")
    show("maintainer memory", [maintainer_peak], " MB", 0)
    show("on the network", [sent / samples], " bytes a sample", 1)
    sizes = "SELECT table, sum(bytes_on_disk) FROM system.parts WHERE active GROUP BY table"
    sizes = {name: int(size) for name, size in map(str.split, server.sql(sizes).splitlines())}
    for name, size in [("all tables", sum(sizes.values())), *sorted(sizes.items())]:
        show(f"on disk, {name}", [size / samples], " bytes a sample")
    files = sum(file.stat().st_size for each in archives for file in each.glob("*/*"))
    show("in the archives", [files / samples], " bytes a sample")


def copy_hour(server: ClickHouse, hour: int) -> None:
    """All of its listings, but only the rows that RANGES read, since a day would take 7 hours.

    An odd factor gives new IDs, and keeps a rollup's ID the sum of its minutes' IDs.
    """
    shift, factor = 3600 * hour, f"toUInt64({2 * hour + 1})"
    first_hour = f"start < toDateTime({FIRST + 3600})"
    key = f"start + {shift}, seconds, recorder, copy * {factor}"
    minute = "visitParamExtractUInt(summary, 'minute')"
    rest = "substring(summary, position(summary, '\"minute\":') + 19)"
    before = "substring(summary, 1, position(summary, '\"minute\":') + 8)"
    server.sql(
        f"INSERT INTO flamelog.parts SELECT {key}, id * {factor}, host, files, hits, points, "
        f"has_notes, arrayMap(x -> toUInt64(x + {shift * 10**9}), spans), "
        f"concat({before}, toString({minute} + {shift}), {rest}) "
        f"FROM flamelog.parts WHERE {first_hour}"
    )
    server.sql(
        f"INSERT INTO flamelog.pools SELECT {key}, arrayMap(x -> x * {factor}, members) "
        f"FROM flamelog.pools WHERE {first_hour}"
    )
    wanted = "seconds = 3600 AND copy IN (SELECT copy FROM flamelog.pools)"
    cut = f"seconds = 60 AND start = toDateTime({FIRST + 33 * 60})"
    ends = ["copy IN (SELECT copy FROM flamelog.pools) AND seconds < 3600", cut]
    for rows in [wanted, *ends] if hour in (1, 24) else [wanted]:
        server.sql(
            f"INSERT INTO flamelog.samples SELECT {key}, outlined, time + {shift * 10**9}, comm, "
            "outline, work, leaf, stack, origin, marked, pid, tid, cpu, source, line, address, "
            f"mixed, hits, weight, counters FROM flamelog.samples WHERE {first_hour} AND {rows}"
            + " AND copy NOT IN (SELECT copy FROM flamelog.pools)"
            * (rows == cut)
        )


def time_question(server: ClickHouse, name: str, question: str) -> None:
    command = [FLAMELOG, *question.split(), "--clickhouse", server.url]
    show(name, [measure(command)[0] for _ in range(5)], " s")


def ask(server: ClickHouse, archives: list[Path]) -> None:
    for question in HOUR_QUESTIONS:
        time_question(server, question, f"{question} {RANGES['an hour']}")
    for hour in range(1, 25):
        copy_hour(server, hour)
    wait_for_merges(server)
    for title, span in RANGES.items():
        for question in POOLED_QUESTIONS:
            time_question(server, f"{question}, {title}", f"{question} {span}")
    flame = [FLAMELOG, "flame", *RANGES["an hour"].split()]
    seconds, _, picture = measure([*flame, *(f"--dir={archive}" for archive in archives)])
    show("flame from the hosts' files, without blocks", [seconds], " s")
    assert picture == measure([*flame, "--clickhouse", server.url])[2], "the picture has changed"


def run(real: Path, folder: Path) -> None:
    print(f"\nAn hour of {HOSTS} hosts, each with {CPUS} CPUs that are 80% busy\n", flush=True)
    archives = [folder / "fleet" / f"host-{number}" for number in range(HOSTS)]
    for archive in archives:
        grow(real, archive, FIRST, MINUTES, CPUS, archive.name)
    with closing(ClickHouse(folder / "fleet/clickhouse").start()) as server:
        load(server, archives)
        ask(server, archives)
    shutil.rmtree(folder / "fleet")
