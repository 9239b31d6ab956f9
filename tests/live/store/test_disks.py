"""Disks that are full, read-only or frozen. Each is the test's own, in a mount namespace."""

import re
import shlex

import pytest

TMPFS = "mount -t tmpfs -o size=4m tmpfs disk"
EXT4 = "truncate -s 32m image; mkfs.ext4 -q image; mount -o loop image disk"
WORK = "./timing split 1.5 >>used"


def record_on_own_disk(box, mount, flags, script):
    box.compile("timing.c")
    inner = f"""
        mkdir disk; {mount}
        $RECORD --dir disk/archive --drain 100ms {flags} -- bash -ec {shlex.quote(script)} ||
            echo "status $?" >&2
        cp -r disk/archive .
    """
    return box.run(f"export RECORD; unshare -m bash -ec {shlex.quote(inner)}").stderr


def used_seconds(box):
    return sum(float(line.split()[0]) for line in (box.path / "used").read_text().splitlines())


def expect_all_of_the_work(box, log):
    assert not any(box.archive.report()["quality"]["lost"].values())
    cpu_time = box.archive.profile("--comm=timing", weight="cpu").total / 1e9
    assert cpu_time == pytest.approx(used_seconds(box), rel=0.15)
    assert "; 0 lost" in log and "status" not in log


FILL = "cat /dev/zero >disk/ballast 2>/dev/null || true"
THAW = "sleep 0.5; rm disk/ballast; sleep 1.2"


def test_a_disk_that_is_full_for_a_while_loses_nothing(box):
    log = record_on_own_disk(box, TMPFS, "", f"{FILL}; {WORK}; {THAW}; {WORK}")
    assert log.count("cannot write to the archive: No space") == 1
    assert log.count("can be written again") == 1
    expect_all_of_the_work(box, log)


def test_past_its_buffer_it_drops_and_counts(box):
    script = f"{FILL}; {WORK}; {THAW}; {WORK}"
    log = record_on_own_disk(box, TMPFS, "--write-buffer 32K", script)
    quality = box.archive.report()["quality"]
    assert "--write-buffer is full" in log
    assert quality["lost"]["write_failed"] > 100 and quality["stored"] > 300
    assert quality["seen"] / 251 == pytest.approx(used_seconds(box), rel=0.2)
    assert f"stored {quality['stored']} samples" in log
    assert f"; {quality['lost']['write_failed']} lost" in log


def test_a_disk_that_stays_full_is_a_failure_with_a_count(box):
    log = record_on_own_disk(box, TMPFS, "", f"{FILL}; {WORK}")
    assert int(re.search(r"; (\d+) lost", log)[1]) > 200
    assert "status 1" in log


def test_a_read_only_disk_and_one_below_its_floor(box):
    # Only a file system without open files can be remounted, which the floor sees to.
    script = f"""{WORK}; ls disk/archive >listed
        mount -o remount,ro,size=64m disk; {WORK}; mount -o remount,rw disk; sleep 1.2"""
    log = record_on_own_disk(box, TMPFS, "--min-free 8M", script)
    assert not (box.path / "listed").read_text()
    assert re.search(r"(?s)less free space than --min-free.*Read-only.*written again", log)
    expect_all_of_the_work(box, log)


def test_a_frozen_disk_holds_up_no_drain(box):
    if box.run(f"mkdir disk; unshare -m bash -ec '{EXT4}'", status=None).returncode:
        pytest.skip("this machine cannot mount an ext4 image")
    box.run("rm -r disk image")
    script = f"""sleep 0.5; trap 'fsfreeze -u disk' EXIT; fsfreeze -f disk
        {WORK}; grep -c '^State:.D' /proc/$PPID/task/*/status >states; {WORK}"""
    # These maps fill up within a second, unless the drains go on.
    log = record_on_own_disk(box, EXT4, "--map-entries 150 --slice 10ms", script)
    assert ":1\n" in (box.path / "states").read_text()
    expect_all_of_the_work(box, log)
