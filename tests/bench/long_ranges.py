"""Queries over a month of a busy 64-CPU host."""

import os
import resource
import statistics
import subprocess
import time
from pathlib import Path

from copy_day import copy_day
from machines import BUILD, FLAMELOG

HOUR, DAY = 3600, 86400
FIRST = 1767225600  # 2026-01-01
GROWN = FIRST + 29 * DAY
# On an average day, half of today's hours have no day's block yet.
END = GROWN + DAY + 11 * HOUR + 37 * 60
# None of these begins or ends where a block does.
RANGES = {"an hour": HOUR, "a day": DAY, "a week": 7 * DAY, "30 days": 30 * DAY}
COMMANDS = ["flame", "report", "diff", "timeline", "stat", "locks"]
FILTERS = ["", "--pod shop-3-*", "--comm nginx-*", "--match alloc"]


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


def size_of(archive: Path, pattern: str = "*") -> int:
    return sum(file.stat().st_blocks * 512 for file in archive.glob(f"*/{pattern}"))


def compact(archive: Path) -> None:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    megabytes = measure([FLAMELOG, "compact", "--dir", archive])[1]
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    share = 100 * seconds / (END - GROWN)
    print(f"  compaction             {share:.2f}% of a core, {megabytes:.0f} MB")


def describe_day(archive: Path) -> None:
    day = ["--dir", archive, "--since", f"@{GROWN}", "--until", f"@{GROWN + DAY}"]
    lines = measure([FLAMELOG, "export", "--weight", "samples", *day])[2].splitlines()
    samples = sum(int(line.rsplit(maxsplit=1)[1]) for line in lines)
    minutes, hours, whole = (
        sum(file.stat().st_size for file in min(archive.iterdir()).glob(pattern))
        for pattern in ("*.zst", "*-60m.block", "*-1440m.block")
    )
    print(f"  a day                  {samples} samples, {len(lines)} stacks")
    print(
        f"  its minutes            {minutes / 1e6:.0f} MB, {minutes / samples:.1f} bytes a sample"
    )
    print(f"  its blocks             {hours / 1e6:.0f} MB for hours, {whole / 1e6:.0f} for the day")


def fill_month(archive: Path) -> None:
    """Adds the days before the grown ones, and brings it all within the default limit."""
    day, today = sorted(archive.iterdir())
    for days_back in range(1, (GROWN - FIRST) // DAY + 1):
        copy_day(day, days_back)
    measure([FLAMELOG, "compact", "--dir", archive, "--max-size", "10G"])
    next(today.glob("*-1440m.block")).unlink()
    days, hours = (len(list(archive.glob(f"*/*-{kind}"))) for kind in ("1440m*", "60m*"))
    minutes = sorted(archive.glob("*/*.zst"), reverse=True)
    expected = (time.strftime("%Y%m%dT%H%M", time.gmtime(at)) for at in range(END - 60, 0, -60))
    whole = sum(file.name.startswith(name) for file, name in zip(minutes, expected, strict=False))
    size = size_of(archive) / 2**30
    print(f"  {size:.2f} GiB hold        {days} days, {hours / 24:.1f} of them with")
    print(f"                         hours' blocks, and the last {whole / 60:.1f} hours in full")


def make_month(real: Path, archive: Path) -> None:
    grow(real, archive, GROWN, (END - GROWN) // 60, 64, "grown", "lifelike")
    compact(archive)
    describe_day(archive)
    # Its copies will make the first day's incidents usual, and so quick to explain.
    print(f"  explain, with findings {ask(archive, 'explain', END - GROWN - 30)}")
    fill_month(archive)


def flags_of(command: str, length: int) -> list[str]:
    end = END - 30
    if command == "diff":
        return ["--at", f"@{end - length // 2}", "--window", f"{length // 2}s"]
    return ["--since", f"@{end - length}", "--until", f"@{end}"]


def ask(archive: Path, question: str, length: int, times: int = 3) -> str:
    """It is asked with none of the archive in the page cache."""
    command, *filters = question.split()
    results = []
    for _ in range(times):
        forget_files(archive)
        words = [FLAMELOG, command, *filters, *flags_of(command, length), "--dir", archive]
        try:
            results.append(measure(words)[:2])
        except subprocess.CalledProcessError:
            return "refused"
    return "{:.2f} s, {:.0f} MB".format(*statistics.median_low(results))


def run(archive: Path) -> None:
    os.sync()
    print(f"\n| question | {' | '.join(RANGES)} |\n|---|{'--:|' * len(RANGES)}")
    for question in [*(f"{command} {each}" for command in COMMANDS for each in FILTERS), "explain"]:
        cells = (ask(archive, question, length) for length in RANGES.values())
        print(f"| `{question.strip()}` | {' | '.join(cells)} |", flush=True)
