"""Someone deletes, moves or cuts what the recorder is writing to."""

import re
import shlex

import pytest
from profiles import Archive

WORK = "./timing split 0.3 >>used; sleep 0.3"
# Finished minutes go with their folder, so the whole recording has to lie in one.
EARLY_IN_A_MINUTE = "while [ $(date +%-S) -ge 55 ]; do sleep 0.2; done"


@pytest.fixture
def box(box):
    box.compile("timing.c")
    return box


def record_around(box, mishap, before=":", flags="", status=0):
    script = shlex.quote(f"{WORK}; {mishap}; {WORK}")
    return box.run(
        f"{before}; {EARLY_IN_A_MINUTE}; $RECORD --drain 100ms {flags} -- bash -ec {script}", status
    ).stderr


def stored_and_lost(log):
    return tuple(map(int, re.search(r"stored (\d+) samples?.*; (\d+) lost", log).groups()))


def expect_everything_in(archive, log):
    assert stored_and_lost(log) == (archive.profile().total, 0)
    assert len(archive.rows("process", "pid", "--comm=timing")) == 2


@pytest.mark.parametrize(
    "mishap",
    [
        "rm -r archive/* || true",
        "rm archive/*/*.open",
        "mv archive moved",
        "mv archive moved; mkdir -p archive",
        "mv archive/2* moved",
    ],
)
def test_the_open_minute_is_saved(box, mishap):
    expect_everything_in(box.archive, record_around(box, mishap))


def test_a_deleted_folder_comes_back_as_it_was_and_locked(box):
    before = "install -d -o 12 -g 34 -m 711 top; install -d -o 56 -g 78 -m 2770 top/archive"
    mishap = "rm -r top || true; sleep 0.4; flock -n top/archive touch unlocked || true"
    log = record_around(box, mishap, before, "--dir top/archive -e cpu-clock,page-faults")
    archive = Archive(box.path / "top/archive")
    modes = box.run("stat -c '%u %g %a' top top/archive").stdout.splitlines()
    assert modes == ["12 34 711", "56 78 2770"] and not (box.path / "unlocked").exists()
    assert {file.stat().st_uid for file in archive.path.rglob("*")} == {56}
    both = archive.profile().total + archive.profile("-e", "page-faults").total
    assert stored_and_lost(log) == (both, 0)


@pytest.mark.parametrize("intruder", ["ln -s trap archive", "chown 12 trap; mv -T trap archive"])
def test_a_link_or_a_strangers_folder_in_its_place_is_not_entered(box, intruder):
    mishap = f"""kill -STOP $PPID; rm -r archive; mkdir trap; {intruder}; kill -CONT $PPID
        sleep 0.4; ls -A archive/ >entered; rm -r archive; sleep 1"""
    log = record_around(box, mishap)
    assert not (box.path / "entered").read_text() and "is in its place" in log
    expect_everything_in(box.archive, log)


@pytest.mark.parametrize("size", ["0", "-9"])
def test_what_is_cut_out_of_the_open_file_is_counted(box, size):
    log = record_around(box, f"truncate -s {size} archive/*/*.open")
    stored, lost = stored_and_lost(log)
    quality = box.archive.report()["quality"]
    assert (quality["stored"], quality["lost"]["write_failed"]) == (stored, lost)
    used = sum(float(line.split()[0]) for line in (box.path / "used").read_text().splitlines())
    assert (stored + lost) / 251 == pytest.approx(used, rel=0.35)
    assert lost > 30 if size == "0" else lost < 30


def test_an_endless_recorder_that_cannot_make_its_folder_ends_and_counts_the_loss(box):
    """As under systemd or in a container, the folder is a mount."""
    box.run(
        f"""
        group=$(findmnt -nt cgroup2 -o TARGET | head -1)/flamelog-test-$$
        mkdir $group real archive; trap "rmdir $group" EXIT
        unshare -m bash -c "mount --bind real archive
            exec timeout 20 $RECORD --cgroup $group --drain 100ms" 2>$LOG & recorder=$!
        until grep -q 'flamelog: recording' $LOG; do kill -0 $recorder; sleep 0.1; done
        bash -c "echo 0 >$group/cgroup.procs; {WORK}"
        until rm -r real; do :; done
        wait $recorder || echo $? >status; cp $LOG messages
        """
    )
    assert (box.path / "status").read_text() == "1\n"
    stored, lost = stored_and_lost((box.path / "messages").read_text())
    assert lost > 0 and stored + lost > 30
