"""Seeded properties: slices add up to the whole, and blocks change no answer."""

import json
import os
import random
import shutil
import subprocess
from collections import Counter

import format_spec
import pytest
from format_spec import COUNT
from known_archive import FIRST_MINUTE, add_file, add_minute, each_second, row, whole_minute
from machines import FLAMELOG
from profiles import Archive
from random_archives import (
    MIDNIGHT,
    QUESTIONS,
    answers,
    between,
    blocks_in,
    expect_answers,
    minutes_opened,
    random_archive,
)


def compacted(path):
    archive = random_archive(path, 0)
    archive.read("compact")
    return archive


def answers_from_minutes(archive):
    hidden = {file: file.rename(file.with_suffix(".hidden")) for file in blocks_in(archive)}
    found = answers(archive)
    for file, aside in hidden.items():
        aside.rename(file)
    return found


@pytest.mark.parametrize("seed", range(5))
def test_slices_add_up_to_the_whole(tmp_path, seed):
    archive = random_archive(tmp_path / "archive", seed)
    chance = random.Random(seed)
    cuts = [*chance.sample(range(1, 2 * 86400), 4), *chance.sample(range(85500, 86600), 4)]
    edges = [0, *sorted(set(cuts)), 2 * 86400]
    parts = Counter()
    for first, end in zip(edges, edges[1:], strict=False):
        for line in archive.read("export", *between(first, end), status=None).stdout.splitlines():
            parts[line.split()[0]] += int(line.split()[1])
    assert parts == archive.profile(weight="cpu").lines

    timeline = archive.json("timeline", "--interval", "1h")
    rates = zip(timeline["total"]["values"], timeline["recorded_seconds"], strict=True)
    seconds = sum(cores * recorded for cores, recorded in rates if recorded)
    assert seconds == pytest.approx(parts.total() / 1e9, rel=1e-4)


@pytest.mark.parametrize("seed", range(2))
def test_blocks_change_no_answer(tmp_path, seed):
    archive = random_archive(tmp_path / "archive", seed)
    first = random.Random(seed).randrange(85500, 86400)
    selections = [(), between(first, first + 86400), between(0, first)]
    expected = [answers(archive, selection) for selection in selections]
    assert not any(status for status, _, _ in expected[0].values())
    archive.read("compact")
    for selection, answer in zip(selections, expected, strict=True):
        expect_answers(archive, answer, selection)


def test_few_questions_need_the_minutes(tmp_path):
    archive = compacted(tmp_path / "archive")
    slow = [each for each in QUESTIONS if minutes_opened(archive, *each.split()) > 12]
    assert slow == ["export --pid 2", "timeline --json --bursts"]
    assert "made 0 blocks" in archive.read("compact").stderr


def test_minutes_that_come_go_or_change_after_their_block(tmp_path):
    archive = compacted(tmp_path / "archive")
    files = archive.files()
    files[3].write_bytes(files[3].read_bytes()[:-9])
    files[-5].unlink()
    shutil.copy(files[-9], files[-9].with_name("a-copy.folded.zst"))
    shutil.copy(files[20], str(files[20]).replace("Z.folded", "Z-1.folded"))
    late = format_spec.write(FIRST_MINUTE + 60 * (MIDNIGHT + 1430), [row("late;f1", 7)])
    add_file(archive, FIRST_MINUTE + 60 * (MIDNIGHT + 1430), late, "-2.folded.zst")
    assert archive.profile().only("^late").total == 7
    expected = answers_from_minutes(archive)
    expect_answers(archive, expected)
    assert "is truncated, so it is left out" in archive.read("compact").stderr
    expect_answers(archive, expected)
    files[-9].with_name("a-copy.folded.zst").unlink()
    assert minutes_opened(archive, "export") < 6
    assert "made 0 blocks" in archive.read("compact").stderr


def test_a_copy_with_new_times_or_of_one_day_gives_the_same(tmp_path):
    archive = compacted(tmp_path / "archive")
    copy = Archive(shutil.copytree(archive.path, tmp_path / "copy", copy_function=shutil.copy))
    assert "made 0 blocks" in copy.read("compact").stderr
    assert copy.profile("--dir", archive.path).lines == archive.profile().lines
    days = [Archive(day).profile().total for day in copy.path.iterdir()]
    assert sum(days) == archive.profile().total


@pytest.mark.parametrize("place", [0.01, 0.5, 0.999])
def test_a_damaged_block_is_reported_and_made_again(tmp_path, place):
    archive = compacted(tmp_path / "archive")
    expected = archive.read("export").stdout
    for file in blocks_in(archive):
        content = bytearray(file.read_bytes())
        content[int(place * len(content))] ^= 1
        file.write_bytes(content)
    result = archive.read("export")
    assert result.stdout == expected
    assert "block is damaged" in result.stderr or place == 0.5
    assert "is damaged, and is made again" in archive.read("compact").stderr
    assert "is damaged" not in archive.read("export").stderr
    assert minutes_opened(archive, "export") == 1


@pytest.mark.parametrize(
    "fault",
    ["write:signal=KILL", "renameat:signal=KILL", "fsync:signal=KILL", "fsync:error=ENOSPC"],
)
def test_a_kill_or_a_full_disk_at_any_step_loses_nothing(tmp_path, fault):
    archive = Archive(tmp_path)
    for minute in (0, 1, 7, 61):
        add_minute(archive, [row(f"db;f{minute}", 1 + minute)], number=MIDNIGHT + minute)
    expected = archive.read("export").stdout
    for step in range(1, 100):
        for file in blocks_in(archive):
            file.unlink()
        injected = ["strace", "-fo", "/dev/null", "-e", f"inject={fault}:when={step}"]
        result = subprocess.run(
            [*injected, FLAMELOG, "compact", "--dir", tmp_path], capture_output=True
        )
        if not result.returncode:
            break
        assert archive.read("export").stdout == expected
        archive.read("compact")
        assert archive.read("export").stdout == expected
        assert len(list(tmp_path.glob("*/*"))) == 4 + 3
    assert 6 < step < 99


def test_readers_see_each_sample_once_during_compaction(tmp_path):
    archive = random_archive(tmp_path / "archive", 0)
    expected = archive.read("export").stdout
    slowed = ["strace", "-fo", "/dev/null", "-e", "inject=renameat:delay_exit=50000"]
    with subprocess.Popen([*slowed, FLAMELOG, "compact", "--dir", archive.path]) as compactor:
        while compactor.poll() is None:
            assert archive.read("export").stdout == expected
    assert not compactor.returncode


def test_a_folder_that_is_no_archive_is_named(tmp_path):
    assert "holds no recording" in Archive(tmp_path).read("compact", status=1).stderr
    assert "No such file" in Archive(tmp_path / "none").read("compact", status=1).stderr


def test_what_an_earlier_release_has_cached_is_removed(tmp_path, monkeypatch):
    folder = tmp_path / "rollups"
    monkeypatch.setenv("FLAMELOG_ROLLUPS", str(folder))
    folder.mkdir()
    for name in (f"60m-{'0' * 32}.rollup", "notes.txt"):
        (folder / name).touch()
    random_archive(tmp_path / "archive", 0).profile()
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]


@pytest.mark.skipif(os.geteuid(), reason="only root can give files to other users")
def test_root_s_blocks_are_for_those_who_can_read_the_minutes(tmp_path):
    archive = random_archive(tmp_path / "archive", 0)
    for path in [archive.path, *archive.path.rglob("*")]:
        os.chown(path, 12, 34)
        path.chmod(0o750 if path.is_dir() else 0o640)
    archive.files()[0].chmod(0o600)
    archive.read("compact")
    states = [(s.st_uid, s.st_gid, s.st_mode & 0o777) for s in map(os.stat, blocks_in(archive))]
    assert Counter(states) == {(12, 34, 0o600): 2, (12, 34, 0o640): len(states) - 2}
    assert "thinned" in archive.read("compact", "--max-size", "300K").stderr


def test_explain_is_the_same_from_blocks(tmp_path):
    archive = Archive(tmp_path)
    for minute in range(55, 70):
        rows = [row("db;main;query", 30, slice=second, pid=7) for second in range(60)]
        rows += [row("cron;gzip", 200, slice=s, pid=9) for s in range(20, 30) if minute == 62]
        stolen = each_second("cpu.steal", "0", lambda s, at=minute: 0.7 * (at == 66 and s < 9))
        add_minute(archive, rows, [stolen], number=MIDNIGHT + minute)
    question = ["explain", "--json", *between(0, 7200)]
    expected = archive.read(*question).stdout
    assert {each["cause"] for each in json.loads(expected)["findings"]} == {"user-hotspot", "steal"}
    archive.read("compact")
    assert archive.read(*question).stdout == expected
    assert minutes_opened(archive, *question) < 20


def test_stat_of_some_threads_takes_the_account_only_of_whole_processes(tmp_path):
    archive = Archive(tmp_path)
    rows = [row("web;f", 100, pid=1, tid=1), row("web;f", 10, pid=2, tid=2)]
    rows += [row("gc;f", 20, pid=2, tid=3, slice=50), row("db;f", 40, pid=4, tid=4)]
    vitals = [whole_minute("process.usr", str(pid), COUNT, 7 * 10**9) for pid in (1, 2, 4)]
    for minute in range(10):
        add_minute(archive, rows, vitals[: 1 if minute == 3 else 3], number=MIDNIGHT + minute)
    expected = archive.stat("--comm", "web")
    assert {each["pid"]: each["cpu_seconds"] for each in expected["rows"]} == {1: 70, 2: 1}
    archive.read("compact")
    assert archive.stat("--comm", "web") == expected
    assert minutes_opened(archive, "stat", "--comm", "web") == 0


def test_locks_keeps_the_heaviest_of_very_many_processes(tmp_path):
    archive = Archive(tmp_path)
    line = "cc1;f_[k];queued_spin_lock_slowpath_[k]"
    rows = [row(line, 1 + 50 * (pid == 77), pid=pid) for pid in range(1, 1500)]
    add_minute(archive, [*rows, row(line.replace("cc1", "as"), 1, pid=5000)], number=MIDNIGHT)
    before = archive.read("locks").stdout
    archive.read("compact")
    assert archive.read("locks").stdout == before.replace(" and 1498 more", "")
    assert "cc1 (PID 77)" in archive.read("locks").stdout
