"""Queries over a day of a busy 64-CPU host."""

import os
import resource
import statistics
import subprocess
import time
from pathlib import Path

from machines import BUILD, FLAMELOG

DAY = 86400
FIRST = 1767225600  # 2026-01-01
# Both ends lie as far as they can from those of a block.
RAGGED = f"--since @{FIRST + 30} --until @{FIRST + DAY - 30}"
QUESTIONS = [
    "flame",
    f"flame {RAGGED}",
    "flame --unit service-3",
    "flame --match alloc",
    "report",
    f"diff --at @{FIRST + DAY // 2} --window 12h",
    "timeline",
    "timeline --match alloc",
    "stat",
    "stat --by cgroup",
    "stat --by process",
    "locks",
]


def measure(command: str | list[object], shell: bool = False) -> tuple[float, float, bytes]:
    """Returns the seconds, the peak megabytes, and the output."""
    words = ["sh", "-c", command] if shell else list(map(str, command))
    start = time.monotonic()
    # A direct child's peak would start from that of this process.
    result = subprocess.run(
        ["time", "--format=%M", *words],
        capture_output=True,
        check=True,
        env={**os.environ, "LC_ALL": "C"},
    )
    return time.monotonic() - start, int(result.stderr.split()[-1]) / 1024, result.stdout


def grow(real: Path, archive: Path, first: int, minutes: int, cpus: int, *host: str) -> None:
    measure([BUILD / "tests/bench/grow_archive", real, archive, first, minutes, cpus, *host])


def forget_files(archive: Path) -> None:
    for path in archive.glob("*/*"):
        with path.open() as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compact(day: Path) -> None:
    size = sum(file.stat().st_size for file in day.glob("*/*.folded.zst"))
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    megabytes = measure([FLAMELOG, "compact", "--dir", day])[1]
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    blocks = sum(file.stat().st_size for file in day.glob("*/*.block"))
    print(f"  minutes and blocks     {size / 1e6:.0f} MB and {blocks / 1e6:.0f} MB")
    print(f"  compaction             {100 * seconds / DAY:.2f}% of a core, {megabytes:.0f} MB")


def questions(day: Path) -> None:
    """Each is asked with none of the archive in the page cache."""
    os.sync()
    for question in QUESTIONS:
        results = []
        for _ in range(3):
            forget_files(day)
            results.append(measure([FLAMELOG, *question.split(), "--dir", day])[:2])
        seconds, megabytes = statistics.median_low(results)
        print(f"  {seconds:5.2f} s {megabytes:4.0f} MB  {question}", flush=True)


def explain(day: Path) -> None:
    selection = ["--dir", day, "--since", f"@{FIRST}", "--until", f"@{FIRST + DAY}"]
    seconds, megabytes, _ = measure([FLAMELOG, "explain", *selection])
    print(f"  explain                {seconds:.1f} s, {megabytes:.0f} MB")
    seconds = measure([FLAMELOG, "explain", "--dir", day, "--around", f"@{FIRST + 40000}"])[0]
    print(f"  explain --around       {seconds:.1f} s")


def run(day: Path) -> None:
    questions(day)
    explain(day)
