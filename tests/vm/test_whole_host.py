"""Recordings of a whole machine, and changes to it. These run only in a guest."""

import pytest
from old_minutes import add_history, add_old_minute

pytestmark = pytest.mark.vm


def test_every_task_is_there_and_idle_is_not(box):
    box.compile("spinner.c")
    # Only the command's tables are loaded before sampling starts, whatever the emulator's speed.
    box.run(
        """
        taskset -c 0 ./spinner 1000 & spinner=$!
        trap 'kill $spinner' EXIT
        taskset -c 0 $RECORD -a --duration 6 --map-entries 65536 --label role=guest -- \
            dd if=/dev/urandom of=/dev/null bs=1M
        """
    )
    profile = box.archive.profile("--label=role=guest")
    assert profile.only("^spinner;").total >= 20, profile
    profile.only("^dd;").expect(r"^dd;.*;__libc_start_main;.*;read;.*vfs_read_\[k\];.*random", 0.5)
    idle = profile.only("^swapper").without("irq|sysvec|interrupt")
    assert idle.total < profile.total / 100, idle
    assert sum(box.archive.report()["quality"]["lost"].values()) == 0


def test_softirq_work_on_an_idle_cpu_is_kept(box):
    # Packets sent on CPU 0 are steered to CPU 1, which has nothing else to do.
    box.run(
        """
        echo 2 >/sys/class/net/lo/queues/rx-0/rps_cpus
        taskset -c 0 $RECORD -a -F 997 -- bash -c '
            exec 2>/dev/null 3>/dev/udp/127.0.0.1/9
            for ((end = SECONDS + 4; SECONDS < end; )); do echo >&3; done; true'
        echo 0 >/sys/class/net/lo/queues/rx-0/rps_cpus
        """
    )
    profile = box.archive.profile("--comm=swapper/1")
    assert profile.only(r"net_rx_action_\[k\]").total, profile
    profile.expect_none(r"_\[k\];[^;]*[^\]](;|$)")


def test_a_module_loaded_after_the_start_is_named(box):
    box.run(
        """
        start --drain 500ms
        # The first drain is written once kallsyms is read, which takes an emulator seconds.
        until compgen -G 'archive/*/*.open' >/dev/null; do sleep 0.2; done
        /run/busybox insmod /run/modules/dummy.ko
        /run/busybox ip address add 192.0.2.1/24 dev dummy0
        /run/busybox ip link set dummy0 up
        /usr/bin/python3 -c 'if True:
            import socket, time
            sender, end = socket.socket(type=socket.SOCK_DGRAM), time.time() + 5
            while time.time() < end:
                sender.sendto(b"x", ("192.0.2.2", 9))'
        kill $recorder; wait $recorder
        /run/busybox rmmod dummy
        """
    )
    rows = box.archive.report()["rows"]
    names = {row["symbol"] for row in rows if row["dso"] == "[dummy]"}
    assert "dummy_xmit" in names and "[dummy]" not in names


@pytest.mark.x86
def test_a_cpu_that_comes_online_and_is_cycled_is_sampled(box):
    box.compile("spinner.c", output="first")
    box.compile("spinner.c", output="second")
    box.run(
        """
        online=/sys/devices/system/cpu/cpu1/online
        echo 0 >$online
        start --drain 300ms
        echo 1 >$online; taskset -c 1 ./first 2
        echo 0 >$online; echo 1 >$online; taskset -c 1 ./second 2
        kill $recorder; wait $recorder
        """
    )
    for name in ("first", "second"):
        box.archive.profile("--cpu=1", f"--comm={name}").expect(";inner", 0.5)


def test_hidden_kernel_addresses_cost_only_kernel_names(box):
    box.compile("timing.c")
    result = box.run(
        """
        echo 2 >/proc/sys/kernel/kptr_restrict
        trap 'echo 0 >/proc/sys/kernel/kptr_restrict' EXIT
        $RECORD -- ./timing faults $T
        """
    )
    assert result.stderr.count("sysctl kernel.kptr_restrict=1") == 1
    box.archive.profile().expect(r";main;touch_pages;.*\[kernel\]_\[k\]", 0.3)


def test_a_low_limit_on_the_sample_rate_is_followed(box):
    box.compile("timing.c")
    result = box.run(
        """
        limit=/proc/sys/kernel/perf_event_max_sample_rate
        trap "echo $(<$limit) >$limit" EXIT
        echo 50 >$limit
        # The emulator runs one CPU at a time, so a busy second one would cost the first its ticks.
        taskset -c 0 $RECORD -- ./timing split 3
        """
    )
    assert (
        "at 50 Hz" in result.stderr and "sysctl kernel.perf_event_max_sample_rate" in result.stderr
    )
    used = float(result.stdout.split()[0])
    assert box.archive.profile(weight="cpu").total / 1e9 == pytest.approx(used, rel=0.25)


def test_a_clock_stepped_back_overwrites_and_doubles_nothing(box):
    box.compile("spinner.c")
    result = box.run(
        """
        now=$(date +%s)
        date -s '2026-01-01 00:01:10' >/dev/null
        $RECORD --drain 300ms -- bash -c "./spinner 1
            date -s '2026-01-01 00:00:10'; ./spinner 1
            date -s '2026-01-01 00:01:10'; ./spinner 1" >/dev/null
        date -s @$now >/dev/null
        """
    )
    names = [file.name for file in box.archive.files()]
    assert names == [f"20260101T000{end}.folded.zst" for end in ("000Z", "100Z-1", "100Z")]
    assert f"stored {box.archive.profile().total} samples" in result.stderr


def test_a_clock_stepped_years_ahead_doubles_and_deletes_nothing(box):
    box.compile("spinner.c")
    kept = add_old_minute(box.archive, 3600)
    result = box.run(
        """
        now=$(date +%s)
        # Retention runs once a minute.
        $RECORD --drain 300ms --keep 1d -- bash -c "./spinner 1
            date -s '+10 years'; ./spinner 1; sleep 60" >/dev/null
        date -s @$((now + 65)) >/dev/null
        """
    )
    assert kept.exists()
    assert len({file.name[:4] for file in box.archive.files()}) == 2
    assert f"stored {box.archive.profile().total} samples" in result.stderr
    assert box.archive.profile("--comm=spinner").total == pytest.approx(2 * 251, rel=0.3)


def test_starts_under_a_clock_a_year_off_delete_nothing(box):
    kept = add_history(box.archive, 29 * 86400)
    box.run(
        """
        now=$(date +%s)
        for years in 1 1 -1 0; do
            date -s @$((now + years * 365 * 86400)) >/dev/null
            $RECORD --keep 30d -- true
        done
        """
    )
    assert all(path.exists() for path in kept)


def test_a_sample_rate_that_is_limited_during_a_run_keeps_cpu_time_right(box):
    box.compile("timing.c")
    result = box.run(
        """
        export limit=/proc/sys/kernel/perf_event_max_sample_rate
        trap "echo $(<$limit) >$limit" EXIT
        taskset -c 0 $RECORD --drain 300ms -- bash -c '
            (sleep 1; echo 50 >$limit) & exec ./timing split 4'
        """
    )
    assert result.stderr.count("has changed; sampling at 50 Hz") == 1
    used = float(result.stdout.split()[0])
    cpu_time = box.archive.profile("--comm=timing", weight="cpu").total / 1e9
    assert cpu_time == pytest.approx(used, rel=0.25)


@pytest.mark.x86
def test_lockdown_is_named_as_the_cause(new_guest):
    box = new_guest(kernel_options="lockdown=confidentiality")
    result = box.run("mount -t securityfs none /sys/kernel/security; $RECORD", status=None)
    assert result.returncode == 1 and "Boot with lockdown=integrity" in result.stderr


def test_a_kernel_stack_that_the_kernel_cut_is_marked(box):
    box.run(
        """
        limit=/proc/sys/kernel/perf_event_max_stack
        # The limit is locked until the kernel has freed the maps of a recorder that has ended.
        set_limit() { timeout 30 bash -c "until echo $1 >$limit; do sleep 0.2; done"; }
        trap "set_limit $(cat $limit)" EXIT
        set_limit 3
        $RECORD -- timeout 2 dd if=/dev/urandom of=/dev/null bs=1M || true
        """
    )
    # On arm64, the link register adds the caller of a function that has made no frame.
    frames = "3,4" if box.machine.arch == "arm64" else "3"
    box.archive.profile().only(r"^dd;.*(chacha|random)").expect(
        rf"^dd;\[incomplete:kernel\];.*;read;\[gap\]_\[k\](;[^;]*){{{frames}}}$"
    )
