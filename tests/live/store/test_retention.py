"""What a recorder deletes, and what it leaves alone."""

import os
import shutil
import time

import pytest
from old_minutes import add_history, add_old_minute

HOUR, DAY, YEAR, MIB = 3600, 86400, 365 * 86400, 1 << 20


def which_exist(paths):
    return [path.exists() for path in paths]


def test_old_minutes_go_with_their_folders(box):
    add_history(box.archive, 1.5 * DAY)
    kept = add_old_minute(box.archive, 2 * DAY - HOUR)
    gone = [
        add_old_minute(box.archive, 2 * DAY + HOUR),
        add_old_minute(box.archive, 9 * DAY),
        add_old_minute(box.archive, 9 * DAY, suffix="-1"),
        add_old_minute(box.archive, 9 * DAY, folder="event=cycles"),
    ]
    imported_today = add_old_minute(box.archive, 400 * DAY)
    os.utime(imported_today)

    assert "older than --keep: 4 files from" in box.run("$RECORD --keep 2d -- true").stderr
    assert kept.exists() and imported_today.exists()
    assert not any(which_exist([*gone, gone[1].parent]))


def test_only_an_endless_recording_has_limits_by_default(box):
    add_history(box.archive, 28 * DAY)
    paths = [add_old_minute(box.archive, days * DAY) for days in (29, 31)]
    endless = """mkdir $group; trap "rmdir $group" EXIT
        start --cgroup $group --drain 100ms {}; kill $recorder; wait $recorder"""
    group = """group=$(findmnt -nt cgroup2 -o TARGET | head -1)/flamelog-test-$$\n"""

    box.run("$RECORD -- true")
    box.run(group + endless.format("--keep none"))
    assert which_exist(paths) == [True, True]
    box.run(group + endless.format(""))
    assert which_exist(paths) == [True, False]


def test_the_oldest_go_first_until_the_size_fits(box):
    paths = [add_old_minute(box.archive, n * 7 * HOUR, padding=MIB) for n in range(1, 9)]
    assert "than --max-size: 5 files" in box.run("$RECORD --max-size 3500K -- true").stderr
    assert which_exist(paths) == [True] * 3 + [False] * 5


@pytest.mark.parametrize("ahead", [20 * DAY, YEAR])
def test_starts_under_a_clock_that_is_ahead_delete_nothing(box, ahead):
    paths = add_history(box.archive, 29 * DAY, shift=ahead)
    paths.append(add_old_minute(box.archive, 30 * DAY - HOUR + ahead))
    for _ in range(3):
        messages = box.run("$RECORD --keep 30d -- true").stderr
        assert all(which_exist(paths))
        assert "may come from a wrong clock" in messages


def test_a_long_pause_counts_as_the_recording_goes_on(box):
    """Ten days since the pause make it count for ten more."""
    add_history(box.archive, 9 * DAY)
    add_old_minute(box.archive, 10 * DAY)
    paths = [add_old_minute(box.archive, YEAR + days * DAY) for days in (0, 9, 11)]
    box.run("$RECORD --keep 30d -- true")
    assert which_exist(paths) == [True, True, False]


def test_under_a_clock_that_is_behind_the_new_minutes_are_not_the_oldest(box):
    before = [add_old_minute(box.archive, n * DAY - YEAR, padding=MIB) for n in (1, 2, 3)]
    since = add_old_minute(box.archive, 120, padding=MIB)
    assert "the clock is or was wrong" in box.run("$RECORD --max-size 3500K -- true").stderr
    assert which_exist([since, *before]) == [True, True, True, False]


def test_minutes_from_the_future_age_from_when_they_were_first_seen(box):
    present, future = add_history(box.archive, 1.5 * DAY), add_old_minute(box.archive, -YEAR)
    box.run("$RECORD --keep 2d -- true")
    assert all(which_exist([*present, future]))
    notice = future.with_name(".noticed")
    os.utime(notice, (0, notice.stat().st_mtime - 3 * DAY))
    box.run("$RECORD --keep 2d -- true")
    assert all(which_exist(present)) and not future.parent.exists()


def old_minutes(box, first_age):
    """Twenty from the start of an hour, the oldest first."""
    first_age += (time.time() - first_age) % HOUR - 1
    return [add_old_minute(box.archive, first_age - 60 * n) for n in range(20)]


def blocks_of(box):
    return {path.name for path in box.path.rglob("*.block")}


def test_blocks_go_with_their_minutes(box):
    paths = old_minutes(box, 9 * DAY)
    box.archive.read("compact")
    assert len(blocks_of(box)) == 2
    add_history(box.archive, 1.5 * DAY)
    box.run("$RECORD --keep 2d -- true")
    assert not paths[0].parent.exists()


def test_the_recorder_makes_blocks_and_drops_those_of_deleted_minutes(box):
    paths = old_minutes(box, 9 * DAY) + old_minutes(box, 7 * DAY)
    box.archive.read("compact")
    for path in paths[20:]:
        path.unlink()
    late = old_minutes(box, 5 * DAY)
    box.run(f"""
        sleep 60 & sleeper=$!
        start --pid $sleeper
        compactor=$(pgrep -xP $recorder flamelog-blocks)
        until [ -e {late[0].parent}/*-1440m.block ] && ! pgrep -P $compactor; do sleep 0.05; done
        kill $sleeper; wait $recorder
        while grep -qs '^State:.[RS]' /proc/$compactor/status; do sleep 0.05; done
    """)
    assert {name[:8] for name in blocks_of(box)} == {paths[0].name[:8], late[0].name[:8]}


def test_the_recorder_thins_at_its_limit_and_thinned_time_expires(box):
    add_history(box.archive, 2.5 * DAY)
    old = [add_old_minute(box.archive, days * DAY, padding=MIB) for days in (3, 5)]
    box.archive.read("compact")
    assert "detail is thinned" in box.run("$RECORD --max-size 1M --keep 9d -- true").stderr
    thinned = [next(path.parent.glob("*.thinned.block")) for path in old]
    assert not any(which_exist(old))
    assert "older than --keep: 1 file" in box.run("$RECORD --keep 4d -- true").stderr
    assert thinned[0].exists() and not thinned[1].parent.exists()


def test_nothing_but_its_own_files_is_deleted(box):
    own = add_old_minute(box.archive, 9 * DAY)
    day, stem = own.parent, own.name.removesuffix(".folded.zst")
    outside = box.path / "outside"
    outside.mkdir()
    copies = [
        outside / own.name,
        box.archive.path / own.name,
        day / "incident.folded.zst",
        day / f"{stem}-copy.folded.zst",
        day / f"{own.name}.bak",
        day / "saved" / own.name,
        day.with_name(f"{day.name}-saved") / own.name,
    ]
    for copy in copies:
        copy.parent.mkdir(exist_ok=True)
        shutil.copy2(own, copy)
    impostor = day / f"{stem}-1.folded.zst"
    impostor.write_text("someone else's\n" * 9)
    shutil.copystat(own, impostor)
    links = [day / f"{stem}-2.folded.zst", day / "event=x", box.archive.path / "2001-01-01"]
    for link, target in zip(links, [copies[0], outside, outside], strict=True):
        link.symlink_to(target)

    box.run("$RECORD --keep 1h --max-size 1K -- true")
    assert not own.exists()
    assert all(which_exist([*copies, impostor, *links]))


def on_a_disk_of_16m(box, floor, before=":", command="true"):
    return box.run(
        f"""
        export RECORD; mkdir disk
        unshare -m bash -c 'mount -t tmpfs -o size=16m tmpfs disk; cp -a archive disk
            fallocate -l 6m disk/ballast; {before}
            $RECORD --dir disk/archive --min-free {floor} --drain 100ms -- {command}
            rm -r archive; cp -a disk/archive .'
        """
    ).stderr


@pytest.mark.parametrize("floor", ["4500K", "27.5%"])
def test_a_floor_of_free_space_is_kept(box, floor):
    paths = [add_old_minute(box.archive, n * 2 * HOUR, padding=MIB) for n in range(1, 9)]
    assert "the oldest minutes are deleted" in on_a_disk_of_16m(box, floor)
    assert which_exist(paths) == [True] * 5 + [False] * 3


@pytest.mark.parametrize("floor", ["12M", "8500K"])
def test_the_last_hour_that_was_written_stays_however_long_ago(box, floor):
    paths = [add_old_minute(box.archive, n * HOUR, padding=MIB) for n in (5, 5.5, 7)]
    assert "cannot write to the archive" in on_a_disk_of_16m(box, floor)
    assert which_exist(paths) == [True, True, False]


def test_deleting_that_frees_nothing_is_not_repeated_at_once(box):
    paths = [add_old_minute(box.archive, n * 2 * HOUR, padding=MIB) for n in range(1, 9)]
    on_a_disk_of_16m(box, "4500K", before="cp -al disk/archive disk/snapshot", command="sleep 1.5")
    assert which_exist(paths) == [True] * 5 + [False] * 3
