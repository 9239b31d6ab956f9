"""Seeded properties: slices add up to the whole, and rollups change no answer."""

import os
import random
import shutil
import subprocess
from collections import Counter
from unittest.mock import patch

import pytest
from known_archive import FIRST_MINUTE, add_minute, each_second, pod_vitals, row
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
]


def random_archive(path, seed):
    path.mkdir()
    archive, chance = Archive(path), random.Random(seed)
    starts = [chance.randrange(2 * 1440 - 40) for _ in range(3)] + [1425]
    for minute in {start + step for start in starts for step in range(chance.randrange(20, 40))}:
        names = chance.choice([[], ["cycles", "instructions"]])
        rows = [
            row(
                ";".join([f"t{chance.randrange(3)}", *chance.choices(["f1", "f2", "g_[k]"], k=3)]),
                chance.randrange(1, 9),
                slice=chance.randrange(60),
                pid=chance.randrange(1, 4),
                cgroup=f"/pod{chance.randrange(2)}/c",
                mixed=chance.randrange(2),
                counters=[chance.randrange(1000) for _ in names],
            )
            for _ in range(chance.randrange(12))
        ]
        # A cgroup's owner is named differently from minute to minute, or not at all.
        vitals = pod_vitals(f"/pod{chance.randrange(2)}", f"web-{chance.randrange(3)}")
        vitals.append(each_second("cpu.steal", "0", lambda _: chance.random() / 4))
        add_minute(
            archive,
            rows,
            vitals,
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


def answers(archive, selection=()):
    results = [archive.read(*question.split(), *selection, status=None) for question in QUESTIONS]
    return [(result.returncode, result.stdout, result.stderr) for result in results]


def rollups_in(archive):
    return sorted(archive.path.glob("*/*.rollup"))


def answers_without_rollups(archive, selection=()):
    with patch.dict(os.environ, FLAMELOG_ROLLUPS=""):
        return answers(archive, selection)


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


@pytest.mark.parametrize("seed", range(5))
def test_rollups_change_no_answer(tmp_path, seed):
    archive = random_archive(tmp_path / "archive", seed)
    first = random.Random(seed).randrange(86000)
    for selection in ((), between(first, first + 86400)):
        expected = answers_without_rollups(archive, selection)
        assert not expected[0][0]
        assert answers(archive, selection) == expected
        assert answers(archive, selection) == expected
    assert len(rollups_in(archive)) > 5


def test_a_rollup_is_used_and_gives_way_to_any_change(tmp_path):
    archive = random_archive(tmp_path / "archive", 0)
    archive.profile()

    def expect_the_same_without():
        assert answers(archive) == answers_without_rollups(archive)

    opened = tmp_path / "opened"
    command = ["strace", "-fo", opened, "-e", "openat", FLAMELOG, "export", "--dir", archive.path]
    subprocess.run(command, check=True, capture_output=True)
    assert opened.read_text().count(".folded.zst") == 1

    files = archive.files()
    files[3].write_bytes(files[3].read_bytes()[:-9])
    files[-5].unlink()
    shutil.copy(files[-9], files[-9].with_name("a-copy.folded.zst"))
    expect_the_same_without()
    for file in rollups_in(archive):
        file.write_bytes(file.read_bytes()[:40] + b"damage" + file.read_bytes()[46:])
    expect_the_same_without()


def test_what_an_earlier_release_has_cached_is_removed(tmp_path, monkeypatch):
    folder = tmp_path / "rollups"
    monkeypatch.setenv("FLAMELOG_ROLLUPS", str(folder))
    folder.mkdir()
    for name in (f"60m-{'0' * 32}.rollup", "notes.txt"):
        (folder / name).touch()
    random_archive(tmp_path / "archive", 0).profile()
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]


def test_no_rollup_holds_minutes_of_two_archives(tmp_path):
    ours, theirs = (random_archive(tmp_path / name, 0) for name in "ab")
    alone = ours.profile().total
    for file in rollups_in(ours):
        file.unlink()
    assert ours.profile("--dir", theirs.path).total == 2 * alone
    assert not list(tmp_path.rglob("*.rollup"))


@pytest.mark.skipif(os.geteuid(), reason="only root can give files to other users")
def test_root_s_rollups_are_for_those_who_can_read_the_minutes(scratch):
    archive = random_archive(scratch / "shared-archive", 0)
    for path in [archive.path, *archive.path.rglob("*")]:
        os.chown(path, 12, 34)
        path.chmod(0o750 if path.is_dir() else 0o640)
    program = shutil.copy(FLAMELOG, scratch / "shared-flamelog")

    def read_as_a_member():
        member = ["setpriv", "--reuid=56", "--regid=34", "--clear-groups"]
        command = ["strace", "-fe", "openat", *member, program, "export", "--dir", archive.path]
        return subprocess.run(command, check=True, capture_output=True, text=True)

    expected = read_as_a_member().stdout
    assert not rollups_in(archive)
    assert archive.read("export").stdout == expected
    states = {(s.st_uid, s.st_gid, s.st_mode & 0o777) for s in map(os.stat, rollups_in(archive))}
    assert states == {(12, 34, 0o640)}
    again = read_as_a_member()
    assert again.stdout == expected and again.stderr.count(".folded.zst") == 1
