"""Two minutes of samples, from 2026-12-25 03:12:00 UTC. Each row has its own power of two."""

import os
import time
from dataclasses import replace

import format_spec
from format_spec import COUNT, TEXT, Row, Series

FIRST_MINUTE = 1798168320
SECOND = 10**9
POD = "/kubepods/pod1"
STALL = range(250, 265)
WORKERS = range(11, 15)
READING = "shop;main;serve;read_request;[idle: socket]"
RETRYING = "shop;main;serve;pay;retry;[idle: timer]"


def row(line, samples, **fields):
    comm, *names = line.split(";")
    homes = {"_[k]": "[kernel]", "mcpy": "/lib/libc.so.6"}
    frames = [(name, homes.get(name[-4:], f"/bin/{comm}")) for name in names]
    if names and names[-1].startswith(("[blocked: ", "[idle: ")):
        frames[-1] = names[-1], ""
    return Row([(comm, ""), *frames], samples=samples, **fields)


ROWS = [
    [
        row("db;main;query;memcpy", 1, slice=0, pid=10, tid=10, cgroup="/pods/a", counters=[5]),
        row("db;main;query", 2, slice=1, pid=10, tid=11, cgroup="/pods/a/c1", cpu=1, counters=[7]),
        row("db;main;sort;sort;sort", 4, slice=59, pid=10, tid=10, cgroup="/pods/ab", counters=[0]),
        row("db;main;query;read;vfs_read_[k]", 8, slice=30, pid=10, tid=10, cpu=3, counters=[1]),
    ],
    [
        row("web;main;serve;memcpy", 16, slice=0, pid=20, tid=20, source=("/src/copy.c", 12)),
        row("web;[incomplete:no-cfi];memcpy", 32, slice=5, pid=20, tid=20),
    ],
]


def add_file(archive, minute, content, suffix=".folded.zst"):
    path = archive.path / (time.strftime("%Y-%m-%d/%Y%m%dT%H%M%SZ", time.gmtime(minute)) + suffix)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    return path


def each_second(name, subject, seconds_used):
    points = [(1000 * s, 1000 * (s + 1), round(seconds_used(s) * SECOND)) for s in range(60)]
    return Series(name, subject, COUNT, points)


def whole_minute(name, subject, kind, value):
    return Series(name, subject, kind, [(0, 60_000, value)])


def add_minute(archive, rows=(), vitals=(), counters=(), running_ns=100, number=0, **fields):
    minute = FIRST_MINUTE + 60 * number
    counted = [{"name": name, "enabled_ns": 100, "running_ns": running_ns} for name in counters]
    frame = format_spec.vitals_frame(vitals, fields.get("version", format_spec.VERSION))
    content = format_spec.write(minute, rows, extra_frames=frame, counters=counted, **fields)
    return add_file(archive, minute, content)


def waited(line, seconds, disk_bytes=0, **fields):
    """A row for add_waits(). The line ends with its reason."""
    return row(line, 1, weight=round(seconds * 1000) * 10**6, counters=[disk_bytes], **fields)


def add_waits(archive, rows=(), parked=(), owners=(), number=0, **fields):
    """As docs/format.md has them. Their minute needs its CPU samples too."""
    minute = FIRST_MINUTE + 60 * number
    disk = [{"name": "disk-bytes", "enabled_ns": 0, "running_ns": 0}]
    fields["extra_frames"] = format_spec.vitals_frame(owners, format_spec.VERSION)
    events = {
        "wait": (rows, {"counters": disk, "rounds": 600}),
        "parked": ([replace(each, counters=[]) for each in parked], {"slice_ns": 60 * SECOND}),
    }
    for event, (each, own) in events.items():
        own |= {"event": event, "unit": "wait-ns", "events": ["cpu-clock", event], **fields}
        file = add_file(archive, minute, format_spec.write(minute, each, **own), ".waits")
        os.renames(file, file.parent / f"event={event}" / f"{file.stem}.folded.zst")


def seconds(first, end):
    return "--since", f"@{FIRST_MINUTE + first}", "--until", f"@{FIRST_MINUTE + end}"


def pod_vitals(cgroup, name, namespace="shop"):
    names = {"pod_uid": f"uid-of-{name}", "pod": name, "namespace": namespace}
    return [whole_minute(f"id.{field}", cgroup, TEXT, text) for field, text in names.items()]


def add_storm_until_now(archive):
    """Three minutes end with this one. In the last 20 s, db is busy and waits for its quota."""
    newest = (int(time.time()) - FIRST_MINUTE) // 60
    for number in range(newest - 2, newest + 1):
        storm = range(40, 60) if number == newest else ()
        rows = [row("web;main;serve", 50, slice=second, pid=2) for second in range(60)]
        add_minute(archive, rows + [row("db;main;scan", 99, slice=s) for s in storm], number=number)
        held = [waited("db;main;scan;[blocked: CPU quota]", 3, slice=second) for second in storm]
        add_waits(archive, held, number=number)


def add_stall(archive, asleep, samples=(5, 0), clients_wait=False, others=lambda minute: []):
    """Each worker has `samples` a second, outside the episode and in it, and then is `asleep`."""
    for minute in range(8):
        inside = [second for second in range(60) if 60 * minute + second in STALL]
        running = [
            row("shop;main;serve;price", count, slice=second, pid=10, tid=tid)
            for second in range(60)
            for tid in WORKERS
            if (count := samples[second in inside])
        ]
        parked = [waited(READING, 57 - len(inside), pid=10, tid=tid) for tid in WORKERS]
        parked += [waited(asleep, len(inside), pid=10, tid=tid) for tid in WORKERS if inside]
        asking = [waited("front;main;ask;[blocked: reply]", 4, slice=at, pid=20) for at in inside]
        add_minute(archive, running, number=minute)
        add_waits(archive, asking * clients_wait, parked + others(minute), number=minute)
