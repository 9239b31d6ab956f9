"""Generated hosts, and a database that they are sent to."""

import itertools
import os
import random
import subprocess
import time
from contextlib import contextmanager

import format_spec
from format_spec import COUNT, LEVEL, TEXT, Series
from kernel_stacks import SPIN, SYSCALL, kernel
from known_archive import FIRST_MINUTE, add_file, add_minute, pod_vitals, row, whole_minute
from machines import FLAMELOG
from old_minutes import ages_up_to
from profiles import Archive, flamelog
from random_archives import add_random_waits

# Minutes are counted from 2026-12-25 03:12. This is 2025-12-01 00:00, where a month starts too.
MIDNIGHT = -(FIRST_MINUTE % 86400 // 60) - 389 * 1440
START = FIRST_MINUTE + 60 * MIDNIGHT
EVER = ("--since", "2020-01-01")
NASTY = "x') OR 1 DROP TABLE parts --\\ \"`{a}%s?&é"
STACKS = [
    "db;main;query;memcpy",
    "db;main;query;parse[1]",
    "db;[incomplete:no-cfi];memcpy",
    f"db;main;flock;{SYSCALL};{kernel('flock_lock_inode')};{SPIN}",
    "web;main;serve;render;escape_[i]",
    "web;main;serve;handle_softirqs_[k];net_rx_action_[k]",
    "qemu;main;kvm_vcpu_ioctl_[k];[guest]",
    f"{NASTY};main;{NASTY}",
    "lonely",
]
MAIN_QUESTIONS = ["export", "stat --json --by host", "report --json", "locks --json"]
WHOLE_MATRIX = "WHOLE_MATRIX" in os.environ
NUMBERS = itertools.count()


def between(first, end):
    return "--since", f"@{START + first}", "--until", f"@{START + end}"


def random_rows(chance, slices, counters):
    for _ in range(chance.randrange(40)):
        pid = chance.randrange(1, 5)
        yield row(
            chance.choice(STACKS),
            chance.randrange(1, 9),
            slice=chance.randrange(slices),
            pid=pid,
            tid=pid + 10 * chance.randrange(2),
            cpu=chance.randrange(2),
            cgroup=chance.choice(["/pod0/c", "/pod1/c", "/system.slice/db.service"]),
            program=(f"/bin/p{pid % 2}", chance.choice(["1f3a00", "9c0400"])),
            source=chance.choice([("", 0), ("/src/a.c", 3), ("/src/a.c", 4)]),
            address=chance.randrange(3),
            mixed=chance.randrange(2),
            counters=[chance.randrange(1000) for _ in counters],
        )


def random_vitals(chance, counters, end):
    def series(name, subject, kind=COUNT):
        edges = [0, *sorted(chance.sample(range(250, end, 250), 6)), end]
        spans = [span for span in itertools.pairwise(edges) if chance.random() < 0.9]
        return Series(name, subject, kind, [(*span, chance.randrange(10**9)) for span in spans])

    return [
        *pod_vitals(f"/pod{chance.randrange(2)}", chance.choice(["web-0", "web-1", NASTY])),
        whole_minute("id.unit", "/system.slice/db.service", TEXT, "db.service"),
        *(series(f"cpu.{state}", cpu) for state in ("usr", "sys", "steal", "idle") for cpu in "01"),
        *(series("cpu.counter", f"{cpu}/{name}") for name in counters for cpu in "01"),
        *(series(f"cgroup.{name}", "/pod0") for name in ("usage", "periods", "throttled_periods")),
        series("cgroup.working_set", "/pod0", LEVEL),
        series("process.usr", "1"),
        series("thread.usr", "1/11"),
        series("pressure", "cpu/some"),
        whole_minute("process.name", "1", TEXT, "db"),
        whole_minute("from.a.later.release", "", COUNT, 7),
    ]


def add_lock_waits(archive, chance, minute, host):
    rows = [
        row(
            f"db;[incomplete:kernel-only];{SYSCALL};{kernel(caller)};{SPIN};[spinlock]_[k]",
            2,
            weight=4 * (length := chance.randrange(10**6)),
            counters=[4],
            address=chance.randrange(3) << 40 | length,
            slice=chance.randrange(60),
            cgroup="/pod0/c",
        )
        for caller in ("flock_lock_inode", "futex_wake")
    ]
    fields = {"event": "lock-wait", "unit": "wait-ns", "events": ["cpu-clock", "lock-wait"]}
    counters = [{"name": "waits", "enabled_ns": 0, "running_ns": 0}]
    content = format_spec.write(START + 60 * minute, rows, counters=counters, host=host, **fields)
    file = add_file(archive, START + 60 * minute, content, ".waits")
    os.renames(file, file.parent / "event=lock-wait" / f"{file.stem}.folded.zst")


def random_host(path, number, minutes, name=None):
    """Each number has its own settings, and they change on the way."""
    path.mkdir()
    archive, chance = Archive(path), random.Random(name or number)
    host, slices = name or ["web-0", "web-1", NASTY][number], [60, 240, 60][number]
    for minute in minutes:
        counters = ["cycles", "instructions"] if number and minute < 15 else []
        seconds = chance.choice([40, 60, 60])
        add_minute(
            archive,
            list(random_rows(chance, slices * seconds // 60, counters)),
            random_vitals(chance, counters, 1000 * seconds),
            counters,
            number=MIDNIGHT + minute,
            host=host,
            scope="host",
            slice_ns=60 * 10**9 // slices,
            spans=[[0, seconds * 10**9]],
            labels={"role": "ab"[number % 2]},
            lost={"map_full": chance.randrange(2)},
            notes=[{"pid": 3, "text": "a note"}] * (number == 0),
        )
        if minute % 5 == 0 and number < 2:
            add_lock_waits(archive, chance, minute, host)
        if number == 0:
            recording = {"host": host, "scope": "host", "labels": {"role": "a"}}
            spans = [[0, seconds * 10**9]]
            add_random_waits(
                archive, chance, seconds, number=MIDNIGHT + minute, spans=spans, **recording
            )
    return archive


def plain_host(path, name, minutes, rows_of=lambda minute: [row("db;main", 7)], **fields):
    path.mkdir(exist_ok=True)
    archive = Archive(path)
    for minute in minutes:
        add_minute(archive, rows_of(minute), number=MIDNIGHT + minute, host=name, **fields)
    return archive


class Archives(Archive):
    def __init__(self, archives):
        self.archives = archives

    def read(self, command, *arguments, status=0):
        folders = [f"--dir={archive.path}" for archive in self.archives]
        return flamelog(command, *folders, *arguments, status=status)


def keep_running(*arguments):
    command = map(str, [FLAMELOG, *arguments, "--interval=100ms"])
    return subprocess.Popen(list(command), stderr=subprocess.PIPE, text=True)


@contextmanager
def ending(process):
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


def minutes_ago(minutes):
    return (int(time.time()) - FIRST_MINUTE) // 60 - minutes - MIDNIGHT


def add_idle_history(archive, days):
    minutes = {minutes_ago(age // 60) for age in ages_up_to(days * 86400)}
    plain_host(archive.path, "idle", minutes, lambda _: [])
    return archive


def expect_same(files, database):
    for question in MAIN_QUESTIONS:
        for time_span in (EVER, between(90, 200)):
            ours, theirs = (each.read(*question.split(), *time_span) for each in (files, database))
            assert theirs.stdout == ours.stdout


def alike_hosts(folder, count, minutes):
    """Their settings are the same, so they can be pooled."""
    return Archives([random_host(folder / str(n), 1, minutes, f"web-{n}") for n in range(count)])


class Database(Archive):
    """A new one, on servers that tests share."""

    def __init__(self, *servers, cluster=None):
        self.servers, self.name = servers, f"test_{next(NUMBERS)}"
        self.flags = ["--cluster", cluster] if cluster else []
        self.url = self.url_at(servers[0])

    def url_at(self, server):
        return f"{server.url}/?database={self.name}"

    def read(self, command, *arguments, status=0, **options):
        return flamelog(command, "--clickhouse", self.url, *arguments, status=status, **options)

    def server_flags(self, through, keep):
        urls = [f"--clickhouse={self.url_at(server)}" for server in through or self.servers]
        return [*urls, *self.flags, *(["--keep", keep] * bool(keep))]

    def ship_command(self, archive, through, keep):
        folders = ["--dir", archive.path, "--state", archive.path.parent / "state"]
        return ["ship", *folders, *self.server_flags(through, keep)]

    def ship(self, archive, *flags, through=(), keep="none", **options):
        return flamelog(*self.ship_command(archive, through, keep), "--once", *flags, **options)

    def follow(self, archive, *flags, through=(), keep="none"):
        return keep_running(*self.ship_command(archive, through, keep), *flags)

    def post(self, archive, *flags, **options):
        """Ships to a database that has a maintainer."""
        return self.ship(archive, *flags, keep=None, **options)

    def maintain(self, *flags, through=(), keep="none", **options):
        return flamelog("maintain", *self.server_flags(through, keep), "--once", *flags, **options)

    def keep_maintaining(self, *flags, through=()):
        return keep_running("maintain", *self.server_flags(through, "none"), *flags)

    def count(self, table, what="count()", where="1"):
        return int(self.servers[0].sql(f"SELECT {what} FROM {self.name}.{table} WHERE {where}"))

    def samples(self):
        """0 if there are no tables yet."""
        return sum(int(line.split()[-1]) for line in self.lines(status=None))

    def lines(self, status=0):
        return self.read("export", "--weight=samples", *EVER, status=status).stdout.splitlines()
