"""What recording costs, beside its peers. All of them watch the same workload at the same time."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from subprocess import Popen

import format_spec
import gauges
from machines import BUILD, FLAMELOG, WORKLOADS
from profiles import Archive

MINUTES = int(os.environ.get("BENCH_MINUTES", "3"))
WINDOW_SECONDS = 5
TURNS = 300
CPUS = os.cpu_count()
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def show(name: str, values: Sequence[float], unit: str = "", digits: int = 2) -> None:
    """The median, and the range."""
    low, middle, high = (f"{f(values):.{digits}f}" for f in (min, statistics.median, max))
    spread = f" ({low} to {high})" if len(values) > 1 else ""
    print(f"  {name:44} {middle}{unit}{spread}", flush=True)


@contextmanager
def running(command: Sequence[object], **options: object) -> Iterator[Popen]:
    process = Popen(list(map(str, command)), **{**QUIET, **options})
    try:
        yield process
        if process.poll():
            sys.exit(f"{command} has failed")
    finally:
        process.terminate()
        process.wait()


@contextmanager
def recorder(folder: Path, *flags: object) -> Iterator[Popen]:
    archive = Archive(Path(tempfile.mkdtemp(dir=folder)))
    command = [FLAMELOG, "record", "--dir", archive.path, "--cache", folder / "cache", *flags]
    with running(command, stderr=subprocess.PIPE, text=True) as process:
        if not any("flamelog: recording" in line for line in process.stderr):
            sys.exit(f"{command} has failed")
        process.archive = archive
        yield process


def baseline(group: Path) -> AbstractContextManager[Popen]:
    tools = BUILD / "tests/bench"
    return running([tools / "baseline", tools / "stackid.bpf.o", group.stat().st_ino])


def bpftrace(group: Path) -> AbstractContextManager[Popen]:
    count = "@[kstack, ustack, comm] = count();"
    script = f"profile:hz:101 /cgroup == {group.stat().st_ino}/ {{ {count} }}"
    return running(["bpftrace", "-e", script], env={**os.environ, "BPFTRACE_MAP_KEYS_MAX": "40960"})


def other_memory(tool: Popen) -> int:
    """What comes on top of its resident pages."""
    return gauges.descendants_bytes(tool.pid) + gauges.map_bytes(tool.pid)


class Watch:
    """Reads each tool's gauges once in each window, and the peak of its memory in it."""

    def __init__(self, tools: dict[str, Popen], seconds: int) -> None:
        self.readings = {name: [] for name in tools}
        start = time.monotonic()
        for window in range(seconds // WINDOW_SECONDS + 1):
            peaks = dict.fromkeys(tools, 0)
            while True:
                for name, tool in tools.items():
                    peaks[name] = max(peaks[name], gauges.resident_bytes(tool.pid))
                if time.monotonic() >= start + window * WINDOW_SECONDS:
                    break
                time.sleep(0.025)
            for name, tool in tools.items():
                memory = (peaks[name] + other_memory(tool)) / 1e6
                totals = gauges.bpf_totals(tool.pid)
                self.readings[name].append((*totals, gauges.cpu_seconds(tool.pid), memory))

    def bpf_us(self, name: str) -> list[float]:
        return [(b[0] - a[0]) / (b[1] - a[1]) / 1000 for a, b in pairwise(self.readings[name])]

    def cpu_percent(self, name: str) -> list[float]:
        """Of one core, in each whole minute."""
        minutes = self.readings[name][:: 60 // WINDOW_SECONDS]
        return [100 * (b[2] - a[2]) / 60 for a, b in pairwise(minutes)]

    def memory_mb(self, name: str) -> list[float]:
        return [reading[3] for reading in self.readings[name]]

    def show_bpf(self) -> None:
        names = [name for name, readings in self.readings.items() if readings[-1][1]]
        for name in names:
            show(f"BPF time a sample, {name}", self.bpf_us(name), " us", 1)
        pairs = zip(self.bpf_us("flamelog"), self.bpf_us("stackid"), strict=True)
        show("flamelog against stackid", [ours / theirs for ours, theirs in pairs])


def whole_minutes(archive: Archive) -> Iterator[tuple[Path, dict]]:
    for file in archive.files():
        (segment,) = format_spec.read(file.read_bytes())
        if sum(end - start for start, end in segment.summary["spans"]) > 59e9:
            yield file, segment.summary


def bytes_a_sample(archive: Archive) -> list[float]:
    return [file.stat().st_size / summary["stored"] for file, summary in whole_minutes(archive)]


def perf_script(data: Path) -> tuple[float, int]:
    """Its CPU seconds, and the number of samples."""
    command = ["perf", "script", "-i", data, "--no-inline", "-Fcomm,ip,sym,dso"]
    script = Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    samples = sum(line == b"\n" for line in script.stdout)
    usage = os.wait4(script.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, samples


def the_mix(folder: Path, whole: str) -> None:
    print(f"\nThe mix of Redis and gcc at 99 Hz, for {MINUTES} minutes after a warm-up\n")
    perfs = {"perf -g": "fp", "perf dwarf": "dwarf"}
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        gated = ["sh", "-c", 'read go; exec "$0" 9999', WORKLOADS / "mix.sh"]
        mix = stack.enter_context(running(gauges.inside(group, *gated), stdin=subprocess.PIPE))
        tools = {
            "flamelog": recorder(folder, "--cgroup", group),
            "stackid": baseline(group),
            "bpftrace": bpftrace(group),
        }
        for name, mode in perfs.items():
            options = ["-N", "-e", "cpu-clock", "-F", 99, "--call-graph", mode, "-o", folder / mode]
            tools[name] = running(["perf", "record", *options, "-p", mix.pid])
        tools = {name: stack.enter_context(tool) for name, tool in tools.items()}
        time.sleep(3)
        mix.stdin.close()
        started = time.monotonic()
        time.sleep(15 + (46 - time.time()) % 60)
        watch = Watch(tools, 60 * MINUTES)
        seconds = time.monotonic() - started

    archive = tools["flamelog"].archive
    watch.show_bpf()
    pipelines = {}
    for name in tools.keys() - {"stackid"}:
        pipelines[name] = watch.cpu_percent(name)
    for name, mode in perfs.items():
        script_seconds, samples = perf_script(folder / mode)
        pipelines[name] = [own + 100 * script_seconds / seconds for own in pipelines[name]]
        show(f"bytes a sample, {name}", [(folder / mode).stat().st_size / samples], digits=0)
    show("bytes a sample, flamelog", bytes_a_sample(archive))
    for name, percents in sorted(pipelines.items()):
        show(f"user-space CPU, {name}", percents, "% of a core")
        show(f"memory and maps, {name}", watch.memory_mb(name), " MB", 1)
    pairs = zip(pipelines["flamelog"], pipelines["perf dwarf"], strict=True)
    show("CPU of flamelog against perf dwarf", [100 * ours / perf for ours, perf in pairs], "%", 1)
    show("user-space CPU a sample", [1e4 * p / (99 * CPUS) for p in pipelines["flamelog"]], " us")
    first = next(whole_minutes(archive))[1]["minute"]
    show("whole stacks", [100 * archive.profile(f"--since=@{first}").share(whole)], "%")


@contextmanager
def beside_baseline(
    folder: Path, commands: list[list[object]], *flags: object
) -> Iterator[dict[str, Popen]]:
    with ExitStack() as stack:
        group = stack.enter_context(gauges.own_cgroup())
        tools = {
            "flamelog": recorder(folder, "--cgroup", group, *flags),
            "stackid": baseline(group),
        }
        tools = {name: stack.enter_context(tool) for name, tool in tools.items()}
        for command in commands:
            stack.enter_context(running(gauges.inside(group, *command)))
        time.sleep(WINDOW_SECONDS)
        yield tools


def deep_stacks(folder: Path) -> None:
    print("\nStacks of 36 frames, with frame pointers for the baseline to follow\n")
    flags = ["-O2", "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]
    subprocess.run(["gcc", *flags, WORKLOADS / "deep.c", "-o", folder / "deep"], check=True)
    with beside_baseline(folder, [[folder / "deep", 9999]] * CPUS) as tools:
        Watch(tools, 40).show_bpf()
    lines = tools["flamelog"].archive.profile().user_part().lines
    show("frames", [max(lines, key=lines.get).count(";")], digits=0)


def many_samples(folder: Path) -> None:
    print("\nThe mix at 25,000 samples a second, for a minute\n")
    mix = [WORKLOADS / "mix.sh", 9999]
    with beside_baseline(folder, [mix], "-F", 25_000 // CPUS) as tools:
        watch = Watch(tools, 60)
    quality = tools["flamelog"].archive.report()["quality"]
    first, *_, last = watch.readings["flamelog"]
    show("samples a second", [(last[1] - first[1]) / 60], digits=0)
    show("lost", [sum(quality["lost"].values())], digits=0)
    show("BPF time a sample", watch.bpf_us("flamelog"), " us", 1)
    show("user-space CPU a sample", [1e6 * (last[2] - first[2]) / (last[1] - first[1])], " us")
    show("memory and maps", watch.memory_mb("flamelog"), " MB", 1)


def idle(folder: Path) -> None:
    print("\nIdle CPUs, for a minute\n")
    with beside_baseline(folder, [["sleep", 9999]]) as tools:
        watch = Watch(tools, 60)
    first, *_, last = watch.readings["flamelog"]
    show("BPF time", [100 * (last[0] - first[0]) / 60e9], "% of a core", 3)
    show("user-space CPU", watch.cpu_percent("flamelog"), "% of a core", 3)
    show("memory and maps", watch.memory_mb("flamelog"), " MB", 1)


def sampled_speeds(folder: Path, work: str) -> dict[str, list[float]]:
    """By tool: the speed of that work in each sampled turn, against the turns beside it."""

    def under(tool: Popen) -> list[float]:
        command = gauges.inside(group, BUILD / "tests/bench/slowdown", work, tool.pid, TURNS)
        return list(map(float, subprocess.check_output(command).split()))

    with gauges.own_cgroup() as group:
        with baseline(group) as peer:
            time.sleep(1)
            speeds = {"stackid": under(peer)}
        with recorder(folder, "--cgroup", group) as tool:
            speeds["flamelog"] = under(tool)
    samples = tool.archive.profile().total
    assert 3.5 < samples / TURNS < 4.5, f"{samples} samples do not fit the turns"
    return speeds


def first_sample(folder: Path) -> None:
    print("\nFrom the command to the first sample of a busy process, in 5 runs\n")
    subprocess.run(["gcc", "-O2", WORKLOADS / "spinner.c", "-o", folder / "spinner"], check=True)
    waits = {"the first sample": [], "the first whole stack": []}
    spinner = [folder / "spinner", 9999]
    with gauges.own_cgroup() as group, running(gauges.inside(group, *spinner)):
        for _ in range(5):
            started = time.time()
            with recorder(folder, "--cgroup", group, "--slice", "10ms") as tool:
                time.sleep(1.5)
            samples = [
                (each.summary["minute"] + (row.slice + 1) / 100 - started, row.frames[1][0])
                for file in tool.archive.files()
                for each in format_spec.read(file.read_bytes())
                for row in each.rows
            ]
            waits["the first sample"].append(min(samples)[0])
            waits["the first whole stack"].append(min(t for t, root in samples if root == "_start"))
    for name, seconds in waits.items():
        show(name, seconds, " s")
