"""What waits cost: two recorders watch one run, and only one of them records waits."""

import statistics
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import format_spec
import gauges
from cost import MINUTES, Watch, recorder, running, show, whole_minutes
from machines import WORKLOADS

POOL_THREADS = 3000


def compare(folder: Path, commands: list[list[object]]) -> None:
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        for command in commands:
            stack.enter_context(running(gauges.inside(group, *command)))
        tools = {
            name: stack.enter_context(recorder(folder, "--cgroup", group, *flags))
            for name, flags in {"with": [], "without": ["--waits", "none"]}.items()
        }
        time.sleep(35 + (26 - time.time()) % 60)
        watch = Watch(tools, 60 * MINUTES)
        time.sleep(5)

    # The visitor runs in the recorder's own system call, so its time is the recorder's.
    pairs = zip(watch.cpu_percent("with"), watch.cpu_percent("without"), strict=True)
    show("CPU that waits add", [ours - plain for ours, plain in pairs], "% of a core")
    pairs = zip(watch.memory_mb("with"), watch.memory_mb("without"), strict=True)
    show("memory that waits add", [ours - plain for ours, plain in pairs], " MB", 1)
    sizes, rounds = [], []
    for file, _ in list(whole_minutes(tools["with"].archive))[-MINUTES:]:
        shown, parked = (file.parent / f"event={name}" / file.name for name in ("wait", "parked"))
        sizes.append([path.stat().st_size / 1000 for path in (file, shown, parked)])
        rounds.append(format_spec.read(shown.read_bytes())[0].summary["rounds"] / 60)
    show("rounds a second", rounds, digits=1)
    medians = ", ".join(f"{statistics.median(each):.1f}" for each in zip(*sizes, strict=True))
    show(
        f"size that waits add (kB a minute: {medians})",
        [100 * sum(w) / c for c, *w in sizes],
        "%",
        1,
    )


def run(folder: Path) -> None:
    program, mix = folder / "threads", [WORKLOADS / "mix.sh", 9999]
    subprocess.run(
        ["gcc", "-O2", "-pthread", WORKLOADS / "waits/threads.c", "-o", program], check=True
    )
    print(f"\nThe mix, beside {POOL_THREADS} threads that each wake about twice a minute\n")
    compare(folder, [mix, [program, "pool", 9999, POOL_THREADS]])
