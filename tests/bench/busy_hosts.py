"""All that a recorder costs, on a node of mixed services and on a host that builds software."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import gauges
from cost import CPUS, MINUTES, baseline, recorder, running, show
from jvm_cost import peak_memory
from services import Node

WARM_UP = 45
RESTART_SECONDS = 20
OBJECTS = 200
MAKEFILE = f"""
program: $(patsubst %,%.o,$(shell seq {OBJECTS}))
\tgcc -shared $^ -o $@
%.o:
\techo '#include <stdio.h>' >$*.c; echo 'int f$*(int x) {{ return printf("%d", x); }}' >>$*.c
\tgcc -O2 -fPIC -c $*.c
"""


def measure(tool: subprocess.Popen, churn: Callable[[], None]) -> None:
    """Calls `churn` every so often, and prints the figures of each minute."""

    def spent() -> tuple[float, float]:
        return gauges.bpf_seconds(tool.pid), gauges.cpu_seconds(tool.pid)

    time.sleep(WARM_UP)
    minutes = []
    for _ in range(MINUTES):
        start, before, peak = time.time(), spent(), 0
        for turn in range(1, 60 // RESTART_SECONDS + 1):
            churn()
            peak = max(peak, peak_memory(tool, start + turn * RESTART_SECONDS))
        bpf, user = (100 * (b - a) / 60 for a, b in zip(before, spent(), strict=True))
        minutes.append((start, bpf, user, peak / 1e6))
    tool.terminate()
    tool.wait()

    starts, bpf, user, memory = zip(*minutes, strict=True)
    ranges = [(f"--since=@{at:.0f}", f"--until=@{at + 60:.0f}") for at in starts]
    profiles = [tool.archive.profile(*each) for each in ranges]
    busy = [profile.total / 99 / 60 for profile in profiles]
    show("busy CPUs", busy)
    show(
        "processes with samples",
        [len(tool.archive.rows("process", "pid", "--limit=0", *each)) for each in ranges],
        " a minute",
        0,
    )
    show("BPF time", bpf, "% of a core")
    show("user-space CPU", user, "% of a core")
    show(
        "both, for two busy CPUs",
        [2 * (b + u) / n for b, u, n in zip(bpf, user, busy, strict=True)],
        "% of a core",
    )
    show("memory and maps", memory, " MB", 1)
    third = max(MINUTES // 3, 1)
    show("the same in the first third", memory[:third], " MB", 1)
    show("the same in the last third", memory[-third:], " MB", 1)
    show("whole stacks", [100 - 100 * profile.share(r"\[incomplete") for profile in profiles], "%")


def mixed_node(folder: Path) -> None:
    print("\nA JVM, Node.js, Python, PostgreSQL, Redis and nginx under load, with restarts\n")
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Node(Path(scratch))) as node,
        gauges.own_cgroup() as empty,
        # It only turns the kernel's statistics on.
        baseline(empty),
    ):
        node.start_services()
        for _ in range(CPUS // 2):
            node.add_users()
        node.start("probe", "while sleep 0.2; do redis-cli -p $CACHE ping; done")

        def restart() -> None:
            node.start_shop()
            node.stop("feed")
            node.start_feed()

        with recorder(folder, "--cgroup", node.top) as tool:
            measure(tool, restart)
    # The restarts are routine, and nothing else happens.
    findings = tool.archive.json("explain", "--limit=0")["findings"]
    print("  findings of explain:", [each["summary"] for each in findings])


def parallel_build(folder: Path) -> None:
    print(f"\n`make -j{2 * CPUS}` of {OBJECTS} small files, over and over\n")
    (folder / "small").mkdir()
    (folder / "small/Makefile").write_text(MAKEFILE)
    loop = ["bash", "-c", f"while make -rBj{2 * CPUS}; do :; done"]
    with (
        gauges.own_cgroup() as group,
        baseline(group),
        recorder(folder, "--cgroup", group) as tool,
        running(gauges.inside(group, *loop), cwd=folder / "small"),
    ):
        measure(tool, lambda: None)
