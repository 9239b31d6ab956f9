"""bench.py [NAME...] [WORKLOAD...]: docs/performance.md has the names."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import busy_hosts
import cost
import crowds
import fleet
import format_spec
import jvm_cost
import long_ranges
import many_hosts
import real_programs
import real_scripts
import serving
import waits
from machines import BUILD, FLAMELOG, PROJECT, WORKLOADS
from profiles import Archive, Profile

SECONDS = 12
STACK_WORKLOADS = [
    *("redis", "gcc", "postgresql", "nginx", "openssl", "python3"),
    *("go", "rust", "java", "node", "storm"),
]
COSTS = ["mix", "deep", "rate", "idle", "slowdown", "start", "services", "build"]
DAY_WORKLOADS = ["redis", "gcc", "postgresql", "nginx", "python3"]
# The same test for both tools: a stack is whole if it has a known root, or no user frame.
ROOTS = "_start|_dl_start_user|__libc_start_(call_)?main[^;]*|main|start_thread|_*clone3?"
GO_ROOTS = r"runtime\.(goexit|mstart|mcall|morestack|rt0_go)(\.abi0)?"
WHOLE = rf"^[^;]*(?!;\[incomplete)((;[^;]*_\[k\])*$|(;[^;]*){{0,2}};({ROOTS}|{GO_ROOTS})(;|$))"
UNNAMED = re.compile(r"\[(unknown|jit|kernel|[^\]]*\+0x\w+)\]")


def run(*command: object) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command} failed:\n{result.stderr}")
    return result.stdout


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def workload(self, name: str, seconds: int = SECONDS) -> list[object]:
        return [PROJECT / "tests/bench/workload.sh", name, seconds, self.folder]

    def recorder(self, cold: bool = False) -> tuple[list[object], Archive]:
        """The command line up to the workload, and the archive that it will write."""
        if cold:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
        archive = Archive(Path(tempfile.mkdtemp(dir=self.folder)))
        return [
            FLAMELOG,
            "record",
            "--dir",
            archive.path,
            "--cache",
            self.folder / "cache",
        ], archive

    def with_flamelog(self, name: str, cold: bool) -> Archive:
        command, archive = self.recorder(cold)
        run(*command, "--", *self.workload(name))
        return archive

    def with_perf(self, name: str) -> Profile:
        data = self.folder / "perf.data"
        options = ["-N", "-e", "cpu-clock", "-F", "99", "--call-graph", "dwarf", "-o", data]
        run("perf", "record", *options, "--", *self.workload(name))
        text = run(
            "perf", "script", "-i", data, "--no-inline", "--max-stack=1024", "-Fcomm,ip,sym,dso"
        )
        lines = {}
        for sample in text.strip().split("\n\n"):
            frames = re.findall(r"^\s+(\w+) (.*) \((.*)\)$", sample, re.MULTILINE)
            names = [sym.replace(";", ":") + "_[k]" * ("kernel" in dso) for _, sym, dso in frames]
            line = ";".join(["comm", *reversed(names)])
            lines[line] = lines.get(line, 0) + 1
        return Profile(lines)

    def costs(self, wanted: list[str]) -> None:
        if "mix" in wanted:
            cost.the_mix(self.folder, WHOLE)
        if "deep" in wanted:
            cost.deep_stacks(self.folder)
        if "rate" in wanted:
            cost.many_samples(self.folder)
        if "idle" in wanted:
            cost.idle(self.folder)
        if "slowdown" in wanted:
            print("\nThe speed of a program that is sampled at 99 Hz\n")
            for work in ("spin", "switch"):
                for tool, speeds in cost.sampled_speeds(self.folder, work).items():
                    print(f"  {work:7} {tool:9} {median_with_range(speeds)}")
        if "start" in wanted:
            cost.first_sample(self.folder)
        if "services" in wanted:
            busy_hosts.mixed_node(self.folder)
        if "build" in wanted:
            busy_hosts.parallel_build(self.folder)

    def indexing(self) -> None:
        print("\nlibLLVM, first seen while clang runs, with a cold cache\n")
        if time.time() % 60 > 45:
            time.sleep(60 - time.time() % 60)
        command, archive = self.recorder(cold=True)
        flags = ["--slice", "10ms", "--drain", "100ms", "-F", "499"]
        # Only the open file still shows when each drain was made.
        script = '"$@"; sleep 1; cat "$0"/*/*.open >"$0/drains"'
        run(*command, *flags, "--", "bash", "-c", script, archive.path, *self.workload("clang", 6))

        (segment,) = format_spec.read(archive.files()[0].read_bytes())
        rows = [row for row in segment.rows if any("libLLVM" in path for _, path in row.frames)]
        cut = sum(row.samples for row in rows if "no-table" in row.frames[1][0])
        library = Path(next(path for _, path in rows[0].frames if "libLLVM" in path))
        drains = format_spec.read((archive.path / "drains").read_bytes())
        longest = max(end - start for drain in drains for start, end in drain.summary["spans"])
        print(f"  size                   {library.stat().st_size / 1e6:.0f} MB")
        print(f"  left without a table   {cut} of {sum(row.samples for row in rows)} samples")
        print(f"  longest 100 ms drain   {longest / 1e6:.0f} ms")

    def switches(self) -> None:
        print("\nOne context switch between two processes on one CPU, the best of 7 runs\n")
        program = self.folder / "ping_pong"
        run("gcc", "-O2", WORKLOADS / "ping_pong.c", "-o", program)
        plain = self.recorder()[0]
        record = [*plain, "--waits", "none", "--counters"]
        # With a modifier they are read at switches, as the PMU's counters are.
        counters = "page-faults:u,page-faults:k,minor-faults:u,major-faults:u"
        ways = {
            "alone": [],
            "the kernel's counts": [*record, "page-faults,context-switches", "--"],
            "the same with waits": [*plain, "--counters", "page-faults,context-switches", "--"],
            "a CPU's counters": [*record, counters, "--"],
            "--exact-counters": [*record, counters, "--exact-counters", "--"],
            "perf stat": ["perf", "stat", "-e", counters, "--"],
        }
        times = {name: [] for name in ways}
        for _ in range(7):
            for name, prefix in ways.items():
                times[name].append(int(run(*prefix, "taskset", "-c", 0, program, 100_000)))
        alone = min(times["alone"])
        for name, all_runs in times.items():
            best, worst = min(all_runs), max(all_runs)
            print(f"  {name:22} {best} ns, {best / alone:.2f} times; the worst run {worst} ns")

    def locks(self) -> None:
        for holders in (0, 128):
            print(f"\nA storm of flock() calls from two threads, past {holders} other holders\n")
            lines = run(BUILD / "tests/bench/lock_cost", 80, holders).splitlines()
            rounds = [list(map(float, line.split())) for line in lines]
            armed = [2 * traced / (before + after) for traced, before, after in rounds]
            print(f"  calls a second         {statistics.median(each[1] for each in rounds):.0f}")
            print(f"  tracing armed          {median_with_range(armed)}")

        print("\nThe second storm in whole runs of a second, under `record` without --locks\n")
        program = self.folder / "incidents"
        run("gcc", "-O2", "-pthread", WORKLOADS / "incidents.c", "-o", program)
        ratios = []

        def calls(*prefix: object) -> int:
            return int(run(*prefix, program, "flock", 1).split()[2])

        before = calls()
        for _ in range(60):
            recorded, after = calls(*self.recorder()[0], "--"), calls()
            ratios.append(2 * recorded / (before + after))
            before = after
        print(f"  tracing off            {median_with_range(ratios)}")

    def generated(self, wanted: list[str]) -> None:
        command, real = self.recorder()
        for name in DAY_WORKLOADS:
            run(*command, "--", *self.workload(name))
        if "fleet" in wanted:
            fleet.run(real.path, self.folder)
        if "month" in wanted or "page" in wanted:
            self.month(real, wanted)

    def month(self, real: Archive, wanted: list[str]) -> None:
        month = self.folder / "month"
        print("\nA month of a 64-CPU host that is 60% busy\n", flush=True)
        long_ranges.make_month(real.path, month)
        if "page" in wanted:
            serving.run(month)
        if "month" in wanted:
            long_ranges.run(month)
        shutil.rmtree(month)

    def stacks(self, names: list[str]) -> None:
        print(f"\nWhole stacks and named frames, {SECONDS} s at 99 Hz\n")
        print("| workload | samples | whole | cold | named | perf whole | perf named | cut by |")
        print("|---|--:|--:|--:|--:|--:|--:|---|")
        for name in names:
            cold = self.with_flamelog(name, cold=True).profile()
            archive = self.with_flamelog(name, cold=False)
            warm, perf = archive.profile(), self.with_perf(name)
            shares = [
                warm.share(WHOLE),
                cold.share(WHOLE),
                named(warm),
                perf.share(WHOLE),
                named(perf),
            ]
            cuts = archive.report()["quality"]["incomplete"].items()
            cells = [name, warm.total, *(f"{share:.1%}" for share in shares)]
            cells.append(", ".join(f"{count} {cause}" for cause, count in cuts))
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


def median_with_range(ratios: list[float]) -> str:
    """The range holds the true median with a chance of 95%."""
    ranked, middle, reach = sorted(ratios), len(ratios) // 2, round(len(ratios) ** 0.5)
    low, high = ranked[middle - reach], ranked[middle + reach]
    return f"{statistics.median(ranked):.4f} of the throughput ({low:.4f} to {high:.4f})"


def named(profile: Profile) -> float:
    """Inlined frames always have names, and perf is run without them, so they are left out."""
    frames = [
        (not UNNAMED.match(frame), weight)
        for line, weight in profile.lines.items()
        for frame in line.split(";")[1:]
        if not frame.endswith("_[i]") and not frame.startswith("[incomplete")
    ]
    total = sum(weight for _, weight in frames)
    # perf has no sample at all of processes that live for less than one period.
    return sum(weight for has_name, weight in frames if has_name) / total if total else 0


def main(wanted: list[str]) -> None:
    if os.geteuid():
        sys.exit("The benchmarks load BPF programs. Run them with sudo.")
    workloads = [name for name in STACK_WORKLOADS if name in wanted or "stacks" in wanted]
    with tempfile.TemporaryDirectory(prefix="flamelog-bench-") as folder:
        bench = Bench(Path(folder))
        bench.costs(wanted)
        if "indexing" in wanted:
            bench.indexing()
        if "switches" in wanted:
            bench.switches()
        if "locks" in wanted:
            bench.locks()
        needs_seed = {"month", "page", "fleet"} & set(wanted)
        if workloads or needs_seed:
            run(*bench.workload("prepare"))
        if workloads:
            bench.stacks(workloads)
        if needs_seed:
            bench.generated(wanted)
        if "hosts" in wanted:
            many_hosts.run(bench.folder)
        if "programs" in wanted:
            real_programs.run(bench.folder)
        if "scripts" in wanted:
            real_scripts.run(bench.folder)
        if "crowds" in wanted:
            crowds.run(bench.folder)
        if "waits" in wanted:
            waits.run(bench.folder)
        if "jvms" in wanted:
            jvm_cost.run(bench.folder)


OTHERS = ["indexing", "switches", "locks", "stacks", "programs", "scripts", "jvms", "crowds"]
OTHERS += ["waits", "page", "month", "fleet"]
main(sys.argv[1:] or [*COSTS, *OTHERS])
