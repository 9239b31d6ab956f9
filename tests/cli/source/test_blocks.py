"""Seeded properties: slices add up to the whole, and blocks change no answer."""

import json
import os
import random
import shutil
import subprocess
from collections import Counter

import format_spec
import pytest
from format_spec import COUNT, LEVEL, TEXT, Series
from known_archive import FIRST_MINUTE, add_file, add_minute, each_second, pod_vitals, row
from machines import FLAMELOG
from profiles import Archive

# The minutes are counted from 2026-12-25 03:12. These are of two days in the past.
MIDNIGHT = -(FIRST_MINUTE % 86400 // 60) - 400 * 1440
QUESTIONS = [
    "export",
    "export --weight cycles",
    "export --pod web-1 --mode user",
    "export --label role=b",
    "export --cgroup /pod0 --match f1",
    "export --pid 2",
    "report --json --sort comm,dso,sym",
    "report --json --tree --limit 9",
    "report --json --comm t1 --callers f2",
    "flame --host web-1",
    "timeline --json --by pod --interval 1h",
    "timeline --json --interval 10m",
    "timeline --json --bursts",
    "timeline --json --interval 2m --pod web-1",
    "timeline --json --interval 20s --by comm",
    "timeline --json --interval 1h --match f1",
    "flame --format json --reverse --frames 9 --search F1",
    "locks --json",
    "locks --json --match f2",
    "diff --json --normalize replica --base pod=web-0 --new pod=web-1",
    "timeline --json --by process --interval 1h",
    "timeline --json --metric load.runnable --interval 10m",
    "stat --json --by host --comm t1",
    "stat --json --by cpu --interval 1h",
    "stat --json --by process",
    "stat --json --by thread --pid 2 --interval 6h",
    "stat --json --by cgroup --interval 10m",
    "stat --json --by pod",
    "stat --json --vitals",
    "stat --json --vitals --by process --interval 1h",
]
FUNCTIONS = ["f1", "f2", "g_[k]", "queued_spin_lock_slowpath_[k]"]


def random_vitals(chance):
    def at_some_drains(name, subject, kind, value):
        drains = [at for at in range(0, 60_000, 5000) if chance.random() < 0.7]
        return Series(name, subject, kind, [(at, at + 5000, value()) for at in drains or [0]])

    def number():
        return chance.randrange(10**9)

    return [
        *pod_vitals("/pod0", "web-0"),
        *pod_vitals("/pod1", "web-1"),
        each_second("cpu.steal", "0", lambda _: chance.random() / 4),
        each_second("cpu.usr", "1", lambda _: chance.random()),
        at_some_drains("load.runnable", "", LEVEL, lambda: chance.randrange(9)),
        at_some_drains("cgroup.usage", "/pod1", COUNT, number),
        at_some_drains("cgroup.usage", "/pod0/c", COUNT, number),
        at_some_drains("cgroup.working_set", "/pod1", LEVEL, number),
        at_some_drains("process.usr", "2", COUNT, number),
        at_some_drains("process.resident", "2", LEVEL, number),
        at_some_drains("process.name", "2", TEXT, lambda: "two"),
        at_some_drains("thread.sys", "2/1", COUNT, number),
    ]


def random_archive(path, seed):
    path.mkdir()
    archive, chance = Archive(path), random.Random(seed)
    starts = [chance.randrange(2 * 1440 - 40) for _ in range(3)] + [1425]
    for minute in {start + step for start in starts for step in range(chance.randrange(20, 40))}:
        names = chance.choice([[], ["cycles", "instructions"]])
        rows = [
            row(
                ";".join([f"t{chance.randrange(3)}", *chance.choices(FUNCTIONS, k=3)]),
                chance.randrange(1, 9),
                slice=chance.randrange(60),
                pid=chance.randrange(1, 4),
                cgroup=f"/pod{chance.randrange(2)}/c",
                mixed=chance.randrange(2),
                counters=[chance.randrange(1000) for _ in names],
            )
            for _ in range(chance.randrange(12))
        ]
        add_minute(
            archive,
            rows,
            random_vitals(chance),
            names,
            number=MIDNIGHT + minute,
            host=f"web-{chance.randrange(2)}",
            labels={"role": chance.choice("ab")},
            lost={"map_full": chance.randrange(2)},
            notes=[{"pid": 3, "text": "a note"}],
        )
    return archive


def between(first, end):
    start = FIRST_MINUTE + 60 * MIDNIGHT
    return "--since", f"@{start + first}", "--until", f"@{start + end}"


def answers(archive, selection=(), questions=QUESTIONS):
    """A mean may differ in its last digits, since it is summed in another order."""
    found = {}
    for question in questions:
        result = archive.read(*question.split(), *selection, status=None)
        assert result.returncode in (0, 1), result.stderr
        out = result.stdout
        if "json" in question and out:
            out = json.loads(out, parse_float=lambda text: float(f"{float(text):.9g}"))
        found[question] = result.returncode, out, result.stderr
    return found


def expect_answers(archive, expected, selection=()):
    for question, answer in answers(archive, selection, expected).items():
        assert answer == expected[question], question


def blocks_in(archive):
    return sorted(archive.path.glob("*/*.block"))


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


def minutes_opened(archive, *question):
    command = ["strace", "-fe", "openat", FLAMELOG, *question, "--dir", archive.path]
    return subprocess.run(command, capture_output=True, text=True).stderr.count(".folded.zst")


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


@pytest.mark.parametrize("seed", range(4))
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
