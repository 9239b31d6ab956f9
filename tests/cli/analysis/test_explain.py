"""Causes that cannot be staged, and the choice of episodes, on generated archives."""

import shlex
import time

import pytest
from format_spec import COUNT, LEVEL, TEXT, Series
from incidents import window_of
from kernel_stacks import FLOCK, HUGE_FAULT, INTERRUPT, NESTED_FAULT, SPIN, SYSCALL, VCPU, kernel
from known_archive import (
    FIRST_MINUTE,
    POD,
    SECOND,
    add_minute,
    each_second,
    pod_vitals,
    row,
    seconds,
    whole_minute,
)
from profiles import Archive
from sampling import STEADY, sample_minutes

ALL = "--since", f"@{FIRST_MINUTE - 7200}", "--until", f"@{FIRST_MINUTE + 7200}"
EPISODE = range(20, 35)
STORM = f"db;{FLOCK};{SPIN}"


def findings_in(archive, *flags):
    return archive.json("explain", *(flags or ALL))["findings"]


def during(line, cores, when=EPISODE, **fields):
    return [row(line, round(99 * cores), slice=second, **fields) for second in when]


def background():
    return during("web;main;serve", 0.5, range(60), pid=2)


def each_drain(name, subject, kind, usual, unusual):
    points = [
        (s * 1000, s * 1000 + 5000, unusual if s in EPISODE else usual) for s in range(0, 60, 5)
    ]
    return Series(name, subject, kind, points)


def test_the_story_of_virtual_machines_in_huge_page_faults(empty):
    machines = {f"/machine.slice/vm{n}": f"billing-{n}" for n in (1, 2)}
    rows = background() + during(f"kcompactd0;{kernel('kthread kcompactd compact_zone')}", 0.9)
    for pid, cgroup in enumerate(machines, 100):
        rows += during(f"{HUGE_FAULT};{SPIN}", 6 - pid % 100, pid=pid, cgroup=cgroup)
        rows += during(HUGE_FAULT, 1, pid=pid, cgroup=cgroup)
    vitals = [whole_minute("id.vm", cgroup, TEXT, name) for cgroup, name in machines.items()]
    vitals += [
        each_drain("memory.compaction", "compact_stall", COUNT, 0, 4000),
        each_drain("memory.free", "node0", LEVEL, 8 << 30, 300 << 20),
    ]
    add_minute(empty, rows, vitals)
    (finding,) = findings_in(empty)
    assert (finding["cause"], window_of(finding)) == ("huge-page-faults", EPISODE)
    assert finding["function"] == "isolate_freepages_block"
    assert finding["through"][0]["name"] == "nested page fault"
    assert [vm["name"] for vm in finding["vms"]] == ["billing-1", "billing-2"]
    assert finding["spinning_cores"] == pytest.approx(11, rel=0.02)
    assert {"compaction", "spinlock-contention"} <= {each["cause"] for each in finding["effects"]}
    assert finding["vitals"]["free"] == {"during": 300, "beside": 8192, "unit": "MiB"}
    measured, inferred = " ".join(finding["measured"]), " ".join(finding["inferred"])
    assert "compaction-stalls: 800 a second, against 0" in measured
    assert "zone->lock" in inferred and "low or fragmented" in inferred and "zone" not in measured
    assert "hugetlbfs" in finding["advice"]
    assert "not sampled" not in measured


def test_a_scoped_recording_says_that_its_vitals_count_other_tasks(empty):
    stalls = each_drain("memory.compaction", "compact_stall", COUNT, 0, 4000)
    add_minute(empty, background() + during(HUGE_FAULT, 2), [stalls], scope="command qemu")
    (finding,) = findings_in(empty)
    assert "also count tasks that were not sampled" in finding["measured"][-1]


@pytest.mark.parametrize(
    "line, cause, function",
    [
        (f"{NESTED_FAULT};{kernel('kvm_tdp_mmu_map')}", "nested-page-faults", "kvm_tdp_mmu_map"),
        (f"{VCPU};{kernel('kvm_vcpu_halt ktime_get')}", "halt-polling", "ktime_get"),
        (f"{VCPU};[guest]", "guest-load", None),
        (f"kswapd0;{kernel('kthread kswapd balance_pgdat shrink_slab')}", "reclaim", "shrink_slab"),
        (f"kcompactd0;{kernel('kthread kcompactd compact_zone')}", "compaction", "compact_zone"),
        (f"swapper/1;{INTERRUPT};{kernel('net_rx_action')}", "softirq-storm", "net_rx_action"),
        (f"db;main;{SYSCALL};{kernel('ksys_read vfs_read')}", "system-call-storm", "vfs_read"),
        (f"db;{FLOCK};{kernel('__mutex_lock osq_lock')}", "mutex-contention", "flock_lock_inode"),
        (f"db;{FLOCK};{kernel('_raw_spin_unlock_irq')}", "interrupts-off", "flock_lock_inode"),
        (f"db;{kernel('exc_page_fault filemap_fault read_pages')}", "major-faults", "read_pages"),
        (f"md0_raid5;{kernel('kthread raid5d xor_blocks')}", "kernel-load", "xor_blocks"),
    ],
)
def test_causes_in_stacks(empty, line, cause, function):
    add_minute(empty, background() + during(line, 1))
    (finding,) = findings_in(empty)
    assert (finding["cause"], window_of(finding)) == (cause, EPISODE)
    assert finding["processes"][0]["name"] == line.split(";")[0]
    assert finding["function"] == (function or finding["function"])
    assert finding["level"] == pytest.approx(1, rel=0.02) and finding["usual"] == 0


BUSY = each_second("cpu.usr", "0", lambda _: 1)
SLOWER = each_drain("frequency.current", "0", LEVEL, 3000, 1200)
CYCLES = each_drain("cpu.counter", "0/cycles", COUNT, 10**10, 10**10)
STALLS = each_drain("cpu.counter", "0/instructions", COUNT, 2 * 10**10, 5 * 10**9)


@pytest.mark.parametrize(
    "vitals, cause, level, usual",
    [
        ([each_second("cpu.steal", "0", lambda s: 0.6 if s in EPISODE else 0)], "steal", 0.6, 0),
        ([BUSY, SLOWER], "frequency-drop", 1200, 3000),
        (
            [BUSY, SLOWER, each_drain("thermal.throttles", "0/core", COUNT, 0, 50)],
            *("thermal-throttling", 10, 0),
        ),
        (
            [
                each_drain("machine_checks", "3/corrected", COUNT, 0, 500),
                each_drain("edac.corrected", "mc0/dimm1 A2", COUNT, 0, 400),
            ],
            *("machine-checks", 100, 0),
        ),
        ([each_drain("edac.corrected", "mc0/dimm1 A2", COUNT, 0, 400)], "memory-errors", 80, 0),
        ([CYCLES, STALLS], "ipc-fall", 0.5, 2),
    ],
)
def test_causes_in_vitals(empty, vitals, cause, level, usual):
    add_minute(empty, background(), vitals)
    (finding,) = findings_in(empty)
    assert (finding["cause"], window_of(finding)) == (cause, EPISODE)
    assert (finding["level"], finding["usual"]) == pytest.approx((level, usual), rel=0.001)
    assert finding["processes"][0]["name"] == "web"
    empty.read(*shlex.split(finding["command"])[1:])


@pytest.mark.parametrize(
    "vitals",
    [
        [SLOWER, each_second("cpu.usr", "0", lambda second: 0.1 if second in EPISODE else 1)],
        [each_drain("machine_checks", "3/polls", COUNT, 0, 500)],
        [each_drain("cpu.counter", "0/cycles", COUNT, 10**10, 10**8), STALLS],
    ],
    ids=["an idle CPU slows down", "polls for machine checks", "the IPC of an idle host"],
)
def test_vitals_that_mean_nothing(empty, vitals):
    add_minute(empty, background(), vitals)
    assert findings_in(empty) == []


def test_a_fall_in_ipc_during_spinning_is_part_of_it(empty):
    add_minute(empty, background() + during(STORM, 1), [CYCLES, STALLS])
    (finding,) = findings_in(empty)
    assert finding["cause"] == "spinlock-contention"
    assert "ipc-fall" in {effect["cause"] for effect in finding["effects"]}


def test_throttling_is_placed_within_a_drain_by_its_samples(empty):
    rows = background() + during("cart;main;price", 0.25, range(23, 32), cgroup=f"{POD}/c")
    throttled = each_drain("cgroup.throttled_time", POD, COUNT, 0, 3 * SECOND)
    add_minute(empty, rows, [throttled, *pod_vitals(POD, "cart-0")])
    (finding,) = findings_in(empty)
    assert (finding["cause"], finding["subject"]) == ("cgroup-throttling", POD)
    assert window_of(finding) == range(23, 32)
    assert (finding["pods"][0]["name"], finding["function"]) == ("shop/cart-0", "price")
    assert findings_in(empty, *ALL, "--comm", "web") == []


@pytest.mark.parametrize("cpus", [1, 8])
def test_sampling_noise_is_never_a_finding(tmp_path, cpus):
    load = {**STEADY, STORM: 0.3, f"db;{FLOCK}": 1, None: 3}
    for seed in range(5):
        archive = sample_minutes(tmp_path / str(seed), seed, 3, lambda _: load, cpus=cpus)
        assert "Nothing stands out" in archive.read("explain", *ALL).stdout


def test_a_hotspot_is_found_on_a_host_that_was_already_full(tmp_path):
    def shares_at(second):
        return {**STEADY, "app;main;serve;backtrack": 2 if second in EPISODE else 0}

    (finding,) = findings_in(sample_minutes(tmp_path, 1, 2, shares_at, cpus=2))
    assert (finding["cause"], finding["function"]) == ("user-hotspot", "backtrack")
    assert window_of(finding) == EPISODE
    assert finding["stacks"][0]["stack"] == "app;main;serve;backtrack"


def test_a_narrow_window_takes_its_baseline_from_outside(empty):
    add_minute(empty, background() + during(STORM, 1))
    explanation = empty.json("explain", *seconds(22, 33))
    assert explanation["baseline"]["excludes_selection"]
    assert window_of(explanation["findings"][0]) == EPISODE
    assert findings_in(empty, *seconds(40, 50)) == []


def test_a_bundle_explains_itself_from_its_baseline(empty, tmp_path):
    add_minute(empty, background() + during(STORM, 1))
    empty.read("bundle", *seconds(20, 35), "-o", tmp_path / "ticket")
    (finding,) = Archive(tmp_path / "ticket").json("explain")["findings"]
    assert (finding["cause"], window_of(finding)) == ("spinlock-contention", EPISODE)


def test_incidents_are_ranked_and_repeats_are_one(empty):
    rows = background() + during(STORM, 2, [*range(5, 9), *range(40, 50)])
    rows += during("backup;main;compress", 1, range(42, 48), pid=9)
    add_minute(empty, rows + during(f"cron;{FLOCK};{SPIN}", 0.4, range(20, 24), pid=7))
    findings = findings_in(empty)
    assert [(f["processes"][0]["name"], window_of(f), f["other_times"]) for f in findings] == [
        ("db", range(40, 50), 1),
        ("cron", range(20, 24), 0),
        ("backup", range(42, 48), 0),
    ]
    assert "At least 2 more" in empty.read("explain", *ALL, "--limit", 1).stdout


def test_what_never_stops_or_always_recurs_is_named_but_is_no_finding(empty):
    collections = during("jvm;gc;mark", 1, [s for s in range(60) if s % 12 < 3])
    for minute in range(3):
        longer = during("jvm;gc;mark", 1, range(3, 12)) * (minute == 2)
        add_minute(empty, during(STORM, 1, range(60)) + collections + longer, number=minute)
    usual = empty.read("explain", *seconds(0, 60)).stdout
    assert "Nothing stands out" in usual
    assert "Steady all along, so not listed: Spinlock contention" in usual
    assert "Routine, so not listed: More CPU time in jvm, for 3s every 12s" in usual
    assert [window_of(finding) for finding in findings_in(empty)] == [range(120, 135)]


def test_a_short_storm_is_not_lost_in_a_long_rise_of_the_same_program(empty):
    for minute in range(5):
        busy = during("db;main;scan", 8, range(60)) * (minute == 0)
        storm = during(STORM, 0.5, range(20, 24)) * (minute == 0)
        add_minute(empty, background() + busy + storm, number=minute)
    assert {f["cause"] for f in findings_in(empty)} == {"user-hotspot", "spinlock-contention"}


def test_a_faint_rise_does_not_stretch_an_episode(empty):
    faint = during(STORM, 0.05, range(5, 30)) + during(STORM, 0.06, range(20, 24))
    add_minute(empty, background() + faint)
    assert [window_of(finding) for finding in findings_in(empty)] == [range(20, 24)]


def test_the_recorder_s_own_indexing_is_stated_but_is_no_finding(empty):
    add_minute(empty, background() + during("flamelog-helper;main;index_elf", 1))
    story = empty.read("explain", *ALL).stdout
    assert "Nothing stands out" in story and "flamelog's own 1" in story


def test_each_host_has_its_own_baseline(empty):
    add_minute(empty, during(STORM, 1, range(60)), host="always").rename(
        empty.path / "1.folded.zst"
    )
    add_minute(empty, background() + during(STORM, 1), host="it's new")
    (finding,) = findings_in(empty)
    assert shlex.split(finding["command"])[-2:] == ["--host", "it's new"]


def test_time_that_was_not_recorded_is_no_baseline(empty):
    add_minute(empty, during(STORM, 1), spans=[[20 * SECOND, 35 * SECOND]])
    add_minute(empty, during(STORM, 1), spans=[[20 * SECOND, 35 * SECOND]], number=9)
    assert findings_in(empty) == []


def test_the_default_is_the_last_day(empty):
    minutes_ago = (int(time.time()) - FIRST_MINUTE) // 60
    add_minute(empty, background() + during(STORM, 1), number=minutes_ago - 25 * 60)
    error = empty.read("explain", status=1).stderr
    assert "nothing was recorded in the last 24 hours" in error and " holds " in error
    add_minute(empty, background() + during("backup;main;zip", 1), number=minutes_ago - 23 * 60)
    assert [finding["function"] for finding in empty.json("explain")["findings"]] == ["zip"]


def test_what_cannot_be_explained_is_refused(empty):
    add_minute(empty, during(STORM, 1, range(3)), spans=[[0, 3 * SECOND]])
    assert "too short" in empty.read("explain", *ALL, status=1).stderr
    add_minute(empty, background(), number=9 * 24 * 60, event="cycles", unit="events")
    assert "needs CPU time" in empty.read("explain", *seconds(0, 10**6), status=1).stderr
    assert "needs CPU time" in empty.read("explain", *seconds(10**5, 10**6), status=1).stderr
