"""What a JVM's stacks cost the sampler and the recorder."""

import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import gauges
import real_programs
from cost import CPUS, baseline, other_memory, recorder, running, show

FRAMES = 60
JVMS = 10
NO_INLINING = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Deep::*"]


def build_deep(folder: Path) -> None:
    """Two programs that spin under as many different functions, with frames of about one size."""
    calls = [f"static int f{n}(int x) {{ return f{n - 1}(x + 1) + x; }}" for n in range(1, FRAMES)]
    leaf = (
        "static int f0(int x) { for (int i = 0; i < 50000; i++) x = x * 31 + (x >> 7); return x; }"
    )
    (folder / "Deep.java").write_text(
        f"public class Deep {{ static volatile int sink; {leaf} {' '.join(calls)}"
        f"public static void main(String[] a) {{ for (;;) sink = f{FRAMES - 1}(sink); }} }}"
    )
    functions = " ".join([leaf, *calls]).replace("static", "__attribute__((noipa)) static")
    (folder / "deep60.c").write_text(
        f"volatile int sink; {functions} int main(void) {{ for (;;) sink = f{FRAMES - 1}(sink); }}"
    )
    subprocess.run(["javac", "Deep.java"], cwd=folder, check=True)
    subprocess.run(["gcc", "-O2", "-fwrapv", "deep60.c", "-o", "deep60"], cwd=folder, check=True)


def bpf_time(tool: subprocess.Popen, processes: list[subprocess.Popen]) -> float:
    """Lets these run for a second."""
    for process in processes:
        process.send_signal(signal.SIGCONT)
    time.sleep(0.1)
    before = gauges.bpf_totals(tool.pid)
    time.sleep(1)
    after = gauges.bpf_totals(tool.pid)
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    return (after[0] - before[0]) / (after[1] - before[1]) / 1000


def deep_stacks(folder: Path, turn_count: int = 40) -> None:
    print(f"\nA sample of {FRAMES} frames at 99 Hz, in {turn_count} turns\n")
    build_deep(folder)
    commands = {
        "C": [folder / "deep60"],
        "compiled Java": ["java", "-cp", folder, *NO_INLINING, "Deep"],
        "interpreted Java": ["java", "-cp", folder, "-Xint", "Deep"],
    }
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        tool = stack.enter_context(recorder(folder, "--cgroup", group))
        # It turns the kernel's statistics on.
        stack.enter_context(baseline(group))
        teams = {}
        for name, command in commands.items():
            teams[name] = [subprocess.Popen(gauges.inside(group, *command)) for _ in range(CPUS)]
            time.sleep(2)
            bpf_time(tool, teams[name])
        turns = [
            {name: bpf_time(tool, team) for name, team in teams.items()} for _ in range(turn_count)
        ]
    tool.archive.profile().expect(rf"f{FRAMES - 1}(_\[j\])?;.*f1(_\[j\])?;", 0.9)
    for name in commands:
        show(f"BPF time, {name}", [turn[name] for turn in turns], " us", 1)
    for name in list(commands)[1:]:
        show(f"{name} against C", [turn[name] / turn["C"] for turn in turns])


def peak_memory(tool: subprocess.Popen, until: float) -> int:
    """Watches all of its memory up to that time of the wall clock."""
    peak = 0
    while time.time() < until:
        peak = max(peak, gauges.resident_bytes(tool.pid) + other_memory(tool))
        time.sleep(0.2)
    return peak


def with_compilers(folder: Path, count: int) -> tuple[float, float]:
    """The recorder's peak MB and share of a core, while that many JVMs run javac over and over."""
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        tool = stack.enter_context(recorder(folder, "--cgroup", group))
        for number in range(count):
            command = real_programs.javac(folder, "system", 9999, f"out{number}")
            stack.enter_context(running(gauges.inside(group, *command), cwd=folder))
        time.sleep(30)
        cpu = gauges.cpu_seconds(tool.pid)
        peak = peak_memory(tool, time.time() + 60)
        return peak / 1e6, 100 * (gauges.cpu_seconds(tool.pid) - cpu) / 60


def many_jvms(folder: Path) -> None:
    print("\nJVMs that run javac without a pause, at 99 Hz, for a minute after a warm-up\n")
    real_programs.fetch_java(folder)
    costs = {count: with_compilers(folder, count) for count in (0, 1, JVMS)}
    for count, (megabytes, percent) in costs.items():
        show(f"memory and maps, {count} JVMs", [megabytes], " MB", 1)
        show(f"user-space CPU, {count} JVMs", [percent], "% of a core")
    show("growth for each further JVM", [(costs[JVMS][0] - costs[1][0]) / (JVMS - 1)], " MB")


def run(folder: Path) -> None:
    deep_stacks(folder)
    many_jvms(folder)
