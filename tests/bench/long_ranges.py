"""Queries over a day of a busy 64-CPU host, and over a minute of a month."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from machines import BUILD, FLAMELOG

DAY = 86400
FIRST = 1767225600  # 2026-01-01
AWK_SUM = "{ sums[substr($0, 1, length($0) - length($NF))] += $NF } END { print length(sums) }"


def measure(
    command: str | list[object], rollups: bool = False, shell: bool = False
) -> tuple[float, float, bytes]:
    """Returns the seconds, the peak megabytes, and the output."""
    words = ["sh", "-c", command] if shell else list(map(str, command))
    start = time.monotonic()
    # A direct child's peak would start from that of this process.
    result = subprocess.run(
        ["time", "--format=%M", *words],
        capture_output=True,
        check=True,
        env={**os.environ, "FLAMELOG_ROLLUPS": "on" if rollups else "", "LC_ALL": "C"},
    )
    return time.monotonic() - start, int(result.stderr.split()[-1]) / 1024, result.stdout


def grow(real: Path, archive: Path, first: int, minutes: int, cpus: int, *host: str) -> None:
    measure([BUILD / "tests/bench/grow_archive", real, archive, first, minutes, cpus, *host])


def whole_day(day: Path) -> None:
    for made_before in day.glob("*/*.rollup"):
        made_before.unlink()
    files = sorted(day.glob("*/*.folded.zst"))
    size = sum(file.stat().st_size for file in files)
    flame = [FLAMELOG, "flame", "--dir", day]
    peer, _, stacks = measure(f"zstdcat {day}/*/*.folded.zst | awk '{AWK_SUM}'", shell=True)
    print(f"  archive                {size / 1e9:.1f} GB, {int(stacks)} distinct stacks")
    print(f"  zstdcat and awk        {peer:.1f} s")
    pictures = set()
    for name, cache, runs in (("no", False, 1), ("making", True, 1), ("with", True, 5)):
        results = [measure(flame, cache) for _ in range(runs)]
        seconds = statistics.median(seconds for seconds, _, _ in results)
        pictures.add(results[0][2])
        print(
            f"  flame, {name + ' rollups':15} {seconds:.2f} s, {peer / seconds:.1f} times as fast"
        )
    assert len(pictures) == 1, "rollups changed the picture"
    size = sum(file.stat().st_size for file in day.glob("*/*.rollup"))
    print(f"  rollups                {size / 1e6:.0f} MB")


def explain(day: Path) -> None:
    selection = ["--dir", day, "--since", f"@{FIRST}", "--until", f"@{FIRST + DAY}"]
    seconds, megabytes, _ = measure([FLAMELOG, "explain", *selection])
    print(f"  explain                {seconds:.1f} s, {megabytes:.0f} MB")
    seconds = measure([FLAMELOG, "explain", "--dir", day, "--around", f"@{FIRST + 40000}"])[0]
    print(f"  explain --around       {seconds:.1f} s")


def memory_by_span(day: Path) -> None:
    for hours in (1, 6, 24):
        selection = ["--dir", day, "--until", f"@{FIRST + 3600 * hours}"]
        megabytes = measure([FLAMELOG, "flame", *selection], True)[1]
        stacks = int(
            measure(f"{FLAMELOG} export {' '.join(map(str, selection))} | wc -l", True, True)[2]
        )
        print(f"  {hours:2} h                   {megabytes:.0f} MB for {stacks} stacks")


def one_minute(real: Path, day: Path, folder: Path) -> None:
    """The month's other days are idle, since a query never opens their files."""
    hour = folder / "hour/2026-01-01"
    hour.mkdir(parents=True)
    for file in sorted(day.glob("*/*.folded.zst"))[:60]:
        os.link(file, hour / file.name)
    grow(real, day, FIRST + DAY, 29 * 1440, 0)
    minute = ["--since", f"@{FIRST + 600}", "--until", f"@{FIRST + 660}"]
    times = {hour.parent: [], day: []}
    for _ in range(15):
        for archive, seconds in times.items():
            seconds.append(measure([FLAMELOG, "report", "--dir", archive, *minute])[0])
    in_hour, in_month = (1000 * statistics.median(seconds) for seconds in times.values())
    print(f"  one minute of an hour  {in_hour:.0f} ms")
    print(f"  one minute of 30 days  {in_month:.0f} ms, {in_month / in_hour:.2f} times")


def run(real: Path, day: Path, folder: Path) -> None:
    print("\nA day of a 64-CPU host that is 80% busy\n", flush=True)
    whole_day(day)
    explain(day)
    memory_by_span(day)
    one_minute(real, day, folder)
