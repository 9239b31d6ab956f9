"""Archives with known content, written by the second implementation of the format."""

import os

import format_spec
import pytest
from format_spec import COUNT, LEVEL, TEXT, Series
from kernel_stacks import SPIN, SYSCALL, kernel
from known_archive import (
    FIRST_MINUTE,
    POD,
    ROWS,
    SECOND,
    add_file,
    add_minute,
    add_waits,
    each_second,
    pod_vitals,
    row,
    waited,
    whole_minute,
)
from profiles import Archive


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "archive").mkdir()
    return Archive(tmp_path / "archive")


@pytest.fixture
def archive(empty):
    counters = [{"name": "page-faults", "enabled_ns": 100, "running_ns": 100}]
    first = format_spec.write(FIRST_MINUTE, ROWS[0], counters=counters, labels={"role": "db"})
    add_file(empty, FIRST_MINUTE, first)
    add_file(empty, FIRST_MINUTE + 60, format_spec.write(FIRST_MINUTE + 60, ROWS[1], host="web-2"))
    return empty


@pytest.fixture
def node(empty):
    """CPU 0 is robbed of half its time in seconds 10 to 19. CPU 1 is idle."""

    def steal(second):
        return 0.5 if 10 <= second < 20 else 0

    vitals = [
        each_second("cpu.steal", "0", steal),
        each_second("cpu.usr", "0", lambda second: 1 - steal(second)),
        each_second("cpu.idle", "1", lambda _: 1),
        each_second("cgroup.usage", POD, lambda _: 0.052),
        whole_minute("cgroup.working_set", POD, LEVEL, 1991 << 20),
        whole_minute("cgroup.request", POD, LEVEL, 100),
        whole_minute("cgroup.limit", POD, LEVEL, 500),
        whole_minute("cgroup.periods", POD, COUNT, 600),
        whole_minute("cgroup.throttled_periods", POD, COUNT, 150),
        whole_minute("cgroup.throttled_time", POD, COUNT, 3 * SECOND),
        whole_minute("id.pod_uid", POD, TEXT, "1"),
        whole_minute("id.pod", POD, TEXT, "cart-0"),
        whole_minute("id.namespace", POD, TEXT, "shop"),
        Series("frequency.current", "0", LEVEL, [(0, 45_000, 3000), (45_000, 60_000, 1000)]),
        whole_minute("edac.corrected", "mc0/dimm1 A2", COUNT, 120),
        whole_minute("from.a.later.release", "", COUNT, 7),
    ]
    add_minute(empty, [row("cart;main", 312, cgroup=f"{POD}/c")], vitals, scope="host")
    return empty


@pytest.fixture
def counted(empty):
    rows = [
        row("db;main;stalled", 100, pid=10, tid=10, counters=[4000, 1000, 200, 50]),
        row("db;main;quick", 100, pid=10, tid=11, counters=[1000, 3000, 100, 1]),
        row("db;main;quick", 5, pid=10, tid=11, mixed=1, slice=1, counters=[200, 9, 0, 0]),
        row("web;main;shared", 50, pid=20, tid=20, mixed=1, counters=[1000, 1000, 10, 1]),
    ]
    add_minute(empty, rows, counters=["cycles", "instructions", "branches", "branch-misses"])
    return empty


@pytest.fixture
def traced(empty):
    """As docs/format.md has it. Lock 1 has 1,000 waits, and lock 2 has 10."""

    def wait(lock, traced, waits, each_ns):
        line = f"db;[incomplete:kernel-only];{SYSCALL};{kernel('flock_lock_inode')};{SPIN}"
        fields = {"weight": waits * each_ns, "counters": [waits], "address": lock << 40 | each_ns}
        return row(f"{line};[spinlock:hot_lock]_[k]", traced, **fields)

    rows = [wait(1, 8, 800, 1000), wait(1, 15, 150, 20_000), wait(1, 50, 50, 3_000_000)]
    fields = {"event": "lock-wait", "unit": "wait-ns", "events": ["cpu-clock", "lock-wait"]}
    counters = [{"name": "waits", "enabled_ns": 0, "running_ns": 0}]
    content = format_spec.write(
        FIRST_MINUTE, [*rows, wait(2, 10, 10, 500)], counters=counters, **fields
    )
    file = add_file(empty, FIRST_MINUTE, content)
    os.renames(file, file.parent / "event=lock-wait" / file.name)
    add_minute(empty, [row("db;main", 1)])
    return empty


@pytest.fixture
def waiting(empty):
    """Thread 11 runs 1 s, and waits 2 s for a lock, 4 for a disk and 8 for work. 12 is parked."""
    worker = {"pid": 10, "tid": 11, "cgroup": POD}
    add_minute(empty, [row("db;main;query", 100, **worker)], pod_vitals(POD, "db-0"))
    lock = "db;main;query;lock_table;futex_wait_[k];[blocked: lock]"
    disk = "db;main;commit;vfs_fsync_[k];[blocked: disk]"
    rows = [waited(lock, 1, slice=second, **worker) for second in (1, 2)]
    rows += [waited(disk, 1, slice=second, **worker) for second in range(10, 14)]
    rows += [waited("db;main;listen;[idle: poll]", 1, slice=20 + n, **worker) for n in range(8)]
    parked = [waited("pool;rest;[idle: futex]", 60, pid=10, tid=12, cgroup=POD)]
    add_waits(empty, rows, parked, pod_vitals(POD, "db-0"))
    return empty
