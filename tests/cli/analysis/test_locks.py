import pytest
from kernel_stacks import FAULT, FLOCK, INTERRUPT, SPIN, SYSCALL, kernel
from known_archive import POD, add_minute, pod_vitals, row

MUNMAP = f"main;trim;{SYSCALL};{kernel('__x64_sys_munmap __vm_munmap')}"
WRITE = f"main;send;{SYSCALL};{kernel('ksys_write pipe_write')}"
FUTEX = f"main;notify;{SYSCALL};{kernel('__x64_sys_futex do_futex futex_wake')}"
PARAVIRT = kernel("_raw_spin_lock __pv_queued_spin_lock_slowpath kvm_wait pv_native_safe_halt")
ARM64 = kernel("el0_svc do_el0_svc __arm64_sys_flock flock_lock_inode queued_spin_lock_slowpath")


@pytest.mark.parametrize(
    "stack, kind, function, through, user_code",
    [
        (f"{FLOCK};{SPIN}", "spinlock", "flock_lock_inode", "flock()", "commit"),
        (f"main;commit;{ARM64}", "spinlock", "flock_lock_inode", "flock()", "commit"),
        (f"{FLOCK};{PARAVIRT}", "pv-spinlock", "flock_lock_inode", "flock()", "commit"),
        (
            f"{FLOCK};" + kernel("_raw_write_lock queued_write_lock_slowpath") + f";{SPIN}",
            *("rwlock", "flock_lock_inode", "flock()", "commit"),
        ),
        (
            f"{WRITE};" + kernel("__mutex_lock.constprop.0 mutex_spin_on_owner"),
            *("mutex", "pipe_write", "write()", "send"),
        ),
        (
            f"{MUNMAP};" + kernel("down_write_killable rwsem_down_write_slowpath osq_lock"),
            *("rwsem", "__vm_munmap", "munmap()", "trim"),
        ),
        (
            f"main;fill;memcpy;{FAULT};" + kernel("rmqueue_bulk _raw_spin_unlock_irqrestore"),
            *("irqs-off", "rmqueue_bulk", "page fault", "fill"),
        ),
        (
            f"main;bystander;{INTERRUPT};{kernel('tcp_v4_rcv')};{SPIN}",
            *("spinlock", "tcp_v4_rcv", "softirq", None),
        ),
        (FUTEX, "futex", "notify", "futex()", None),
        (f"{FUTEX};{SPIN}", "spinlock", "futex_wake", "futex()", "notify"),
        ("main;enqueue;pthread_spin_lock", "user-spinlock", "enqueue", None, None),
        ("main;enqueue;qemu_spin_lock_[i];cpu_relax_[i]", "user-spinlock", "enqueue", None, None),
        ("[incomplete:no-cfi];pthread_spin_lock", "user-spinlock", None, None, None),
    ],
)
def test_each_way_of_spinning(empty, stack, kind, function, through, user_code):
    add_minute(empty, [row(f"db;{stack}", 1500), row("db;main;work", 4500)])
    (found,) = empty.json("locks")["rows"]
    assert (found["kind"], found["function"]) == (kind, function)
    assert [part["name"] for part in found["through"]] == [through] * bool(through)
    assert [part["name"] for part in found["user_code"]] == [user_code] * bool(user_code)
    assert found["share"] == 0.25 and found["rate"] == pytest.approx(0.25, rel=0.02)


@pytest.mark.parametrize(
    "stack",
    [
        f"{FLOCK};{kernel('_raw_spin_lock')}",
        f"{FLOCK};{SPIN};{INTERRUPT};{kernel('net_rx_action')}",
        f"main;pthread_spin_lock;{INTERRUPT}",
        "main;work_under_spinlock",
        "main;pthread_spin_unlock",
        "main;osq_lock",
    ],
)
def test_what_only_looks_like_spinning(empty, stack):
    add_minute(empty, [row(f"db;{stack}", 100)])
    assert "None of the 100 samples was spinning" in empty.read("locks").stdout


def test_interrupts_off_is_kept_apart_and_only_where_the_timer_is_blind(empty):
    off = row(f"db;{FLOCK};{kernel('_raw_spin_unlock_irqrestore')}", 30)
    add_minute(empty, [off, row(f"db;{FLOCK};{SPIN}", 10)])
    locks = empty.json("locks")
    assert (locks["spinning"]["samples"], locks["interrupts_off"]["samples"]) == (10, 30)
    assert "cannot tell spinning from work" in empty.read("locks").stdout
    add_minute(empty, [off], number=1, event="cycles", unit="events", facts={"arch": "x86_64"})
    assert empty.json("locks", "-e", "cycles")["rows"] == []


def test_processes_and_pods_share_a_function_s_time(empty):
    rows = [
        row(f"db;{FLOCK};{SPIN}", 50, pid=10, cgroup=f"{POD}/c"),
        row(f"db;{FLOCK};{SPIN}", 25, pid=11, cgroup=f"{POD}/c"),
        row(f"backup;{FLOCK};{SPIN}", 25, pid=20),
    ]
    add_minute(empty, rows, pod_vitals(POD, "orders-0"))
    (found,) = empty.json("locks")["rows"]
    assert found["processes"] == [
        {"name": "db", "share": 0.75, "pid": 10, "count": 2},
        {"name": "backup", "share": 0.25, "pid": 20, "count": 1},
    ]
    assert found["pods"] == [{"name": "shop/orders-0", "share": 0.75}]
    assert found["likely_lock"] == "the file's flc_lock"
    assert empty.json("locks", "--pod", "orders-0")["spinning"]["samples"] == 75


def test_a_kernel_that_cannot_trace_is_not_told_to(empty):
    rows = [row(f"db;{FLOCK};{kernel('_raw_spin_unlock_irqrestore')}", 30)]
    add_minute(empty, rows, facts={"lock_tracepoints": False})
    text = empty.read("locks").stdout
    assert "estimated from samples" in text and "--locks" not in text
    assert empty.json("locks")["traceable"] == "none"
    add_minute(empty, rows, number=1)
    text = empty.read("locks").stdout
    assert "Some of these kernels lack" in text and "record --locks=auto" in text
    assert empty.json("locks")["traceable"] == "some"


def test_traced_waits_are_scaled_and_have_percentiles(traced):
    first, second = traced.json("locks", "--by", "lock")["waits"]["rows"]
    assert (first["type"], first["name"], first["locks"][0]["name"]) == (
        "spinlock",
        "hot_lock",
        "000001",
    )
    assert (first["waits"], first["traced"], first["total_ns"]) == (1000, 73, 153_800_000)
    lengths = [first[f"{key}_ns"] for key in ("p50", "p90", "p99", "max")]
    assert lengths == [1000, 20_000, 3_000_000, 3_000_000]
    assert (second["waits"], second["max_ns"]) == (10, 500)
    (both,) = traced.json("locks")["waits"]["rows"]
    assert (both["waits"], both["lock_count"]) == (1010, 2)
    assert "~1010  154 ms  1 us  20 us  3 ms" in traced.read("locks").stdout


def test_waits_are_never_taken_for_cpu_time(traced):
    assert traced.report()["samples"] == 1
    assert "154 ms of waiting" in traced.read("report", "-e", "lock-wait").stdout
    assert traced.json("timeline", "-e", "lock-wait")["unit"] == "waiters"
