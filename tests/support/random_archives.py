"""Archives of seeded random minutes, and the questions that are asked of them."""

import json
import random
import subprocess

from format_spec import COUNT, LEVEL, TEXT, Series
from known_archive import FIRST_MINUTE, add_minute, add_waits, each_second, pod_vitals, row, waited
from machines import FLAMELOG
from profiles import Archive

# The minutes are counted from 2026-12-25 03:12. These are of two days in the past.
MIDNIGHT = -(FIRST_MINUTE % 86400 // 60) - 400 * 1440
QUESTIONS = [
    "export",
    "export --weight cycles",
    "export --pod web-1 --mode user",
    "export --label role=b",
    "export --cgroup /pod0 --match f1",
    "export --pid 2",
    "report --json --sort comm,dso,sym",
    "report --json --tree --limit 9",
    "report --json --comm t1 --callers f2",
    "report --json --callers user;t1;f2",
    "diff --json --callees user;f1 --base pod=web-0 --new pod=web-1",
    "flame --host web-1",
    "timeline --json --by pod --interval 1h",
    "timeline --json --interval 10m",
    "timeline --json --interval 1m --weight cycles",
    "timeline --json --bursts",
    "timeline --json --interval 2m --pod web-1",
    "timeline --json --interval 20s --by comm",
    "timeline --json --interval 1h --match f1",
    "flame --format json --reverse --frames 9 --search F1",
    "locks --json",
    "locks --json --match f2",
    "diff --json --normalize replica --base pod=web-0 --new pod=web-1",
    "timeline --json --by process --interval 1h",
    "timeline --json --metric load.runnable --interval 10m",
    "stat --json --by host --comm t1",
    "stat --json --by cpu --interval 1h",
    "stat --json --by process",
    "stat --json --by thread --pid 2 --interval 6h",
    "stat --json --by cgroup --interval 10m",
    "stat --json --by pod",
    "stat --json --vitals",
    "stat --json --vitals --by process --interval 1h",
]
WAIT_QUESTIONS = [
    "export --time wall --idle",
    "export --time wait --pod web-1",
    "report --json --time wait --sort reason,sym",
    "flame --format json --time wall",
    "timeline --json --time wall --interval 10m",
    "timeline --json --time wait --idle --by process --interval 1h",
    "stat --json --time wait --by pod",
    "stat --json --time wall --idle --by thread",
    "diff --json --all --time wait --normalize time --base pod=web-0 --new pod=web-1",
    "locks --json --time wait",
]
FUNCTIONS = ["f1", "f2", "g_[k]", "queued_spin_lock_slowpath_[k]"]


def random_waits(chance, leaves, slices):
    return [
        waited(
            f"t{chance.randrange(3)};f1;{chance.choice(FUNCTIONS[:3])};[{chance.choice(leaves)}]",
            chance.randrange(1, 100) / 100,
            slice=chance.randrange(slices),
            pid=chance.randrange(1, 4),
            cgroup=f"/pod{chance.randrange(2)}/c",
        )
        for _ in range(chance.randrange(6))
    ]


def add_random_waits(archive, chance, seconds=60, **fields):
    reasons = "blocked: lock", "blocked: disk", "blocked: run queue", "idle: poll"
    rows, parked = random_waits(chance, reasons, seconds), random_waits(chance, ["idle: futex"], 1)
    owners = [*pod_vitals("/pod0", "web-0"), *pod_vitals("/pod1", "web-1")]
    add_waits(archive, rows, parked, owners, **fields)


def random_vitals(chance):
    def at_some_drains(name, subject, kind, value):
        drains = [at for at in range(0, 60_000, 5000) if chance.random() < 0.7]
        return Series(name, subject, kind, [(at, at + 5000, value()) for at in drains or [0]])

    def number():
        return chance.randrange(10**9)

    return [
        *pod_vitals("/pod0", "web-0"),
        *pod_vitals("/pod1", "web-1"),
        each_second("cpu.steal", "0", lambda _: chance.random() / 4),
        each_second("cpu.usr", "1", lambda _: chance.random()),
        at_some_drains("load.runnable", "", LEVEL, lambda: chance.randrange(9)),
        at_some_drains("cgroup.usage", "/pod1", COUNT, number),
        at_some_drains("cgroup.usage", "/pod0/c", COUNT, number),
        at_some_drains("cgroup.working_set", "/pod1", LEVEL, number),
        at_some_drains("process.usr", "2", COUNT, number),
        at_some_drains("process.resident", "2", LEVEL, number),
        at_some_drains("process.name", "2", TEXT, lambda: "two"),
        at_some_drains("thread.sys", "2/1", COUNT, number),
    ]


def random_archive(path, seed, has_waits=False):
    path.mkdir()
    archive, chance = Archive(path), random.Random(seed)
    starts = [chance.randrange(2 * 1440 - 40) for _ in range(3)] + [1425]
    for minute in {start + step for start in starts for step in range(chance.randrange(20, 40))}:
        names = chance.choice([[], ["cycles", "instructions"]])
        rows = [
            row(
                ";".join([f"t{chance.randrange(3)}", *chance.choices(FUNCTIONS, k=3)]),
                chance.randrange(1, 9),
                slice=chance.randrange(60),
                pid=chance.randrange(1, 4),
                cgroup=f"/pod{chance.randrange(2)}/c",
                mixed=chance.randrange(2),
                counters=[chance.randrange(1000) for _ in names],
            )
            for _ in range(chance.randrange(12))
        ]
        recording = {
            "number": MIDNIGHT + minute,
            "host": f"web-{chance.randrange(2)}",
            "labels": {"role": chance.choice("ab")},
        }
        add_minute(
            archive,
            rows,
            random_vitals(chance),
            names,
            lost={"map_full": chance.randrange(2)},
            notes=[{"pid": 3, "text": "a note"}],
            **recording,
        )
        if has_waits:
            add_random_waits(archive, chance, **recording)
    return archive


def between(first, end):
    start = FIRST_MINUTE + 60 * MIDNIGHT
    return "--since", f"@{start + first}", "--until", f"@{start + end}"


def answers(archive, selection=(), questions=QUESTIONS):
    """A mean may differ in its last digits, since it is summed in another order."""
    found = {}
    for question in questions:
        result = archive.read(*question.split(), *selection, status=None)
        assert result.returncode in (0, 1), result.stderr
        out = result.stdout
        if "json" in question and out:
            out = json.loads(out, parse_float=lambda text: float(f"{float(text):.9g}"))
        found[question] = result.returncode, out, result.stderr
    return found


def expect_answers(archive, expected, selection=()):
    for question, answer in answers(archive, selection, expected).items():
        assert answer == expected[question], question


def blocks_in(archive):
    return sorted(archive.path.glob("*/*.block"))


def minutes_opened(archive, *question):
    command = ["strace", "-fe", "openat", FLAMELOG, *question, "--dir", archive.path]
    return subprocess.run(command, capture_output=True, text=True).stderr.count(".folded.zst")
