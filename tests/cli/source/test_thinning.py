"""At the size limit detail goes before history, totals stay exact, and answers say what is lost."""

import fcntl
import os
import random
import shutil
import struct
import subprocess
import time

import format_spec
import pytest
from known_archive import FIRST_MINUTE, add_file, add_minute, row
from machines import FLAMELOG
from profiles import Archive
from random_archives import MIDNIGHT, QUESTIONS, answers, between, expect_answers, random_archive
from thinning import thin_to_five_minutes, thin_to_hours

DAY = 1440
SPIKE = 130
NEEDS_MINUTES = {"export --pid 2", "timeline --json --bursts"}
NEEDS_HOURS_BLOCKS = {
    "timeline --json --interval 20s --by comm",
    "timeline --json --by process --interval 1h",
    "timeline --json --metric load.runnable --interval 10m",
    "stat --json --vitals --by process --interval 1h",
}


def add_steady(archive, minute, more=()):
    lines = ("db;main;query", "db;main;sort")
    rows = [row(line, 25, slice=second, pid=7) for line in lines for second in range(60)]
    path = add_minute(archive, [*rows, *more], number=MIDNIGHT + minute)
    os.utime(path, (0, FIRST_MINUTE + 60 * (MIDNIGHT + minute + 1)))
    return path


@pytest.fixture
def days(tmp_path):
    """Twenty minutes in each of three hours on the first day, and more on the third."""
    archive = Archive(tmp_path / "archive")
    archive.path.mkdir()
    spike = [row("cron;main;gzip", 400, slice=second, pid=9) for second in range(20, 30)]
    for start in (0, 60, 120, 2 * DAY, 2 * DAY + 180):
        for minute in range(start, start + 20):
            add_steady(archive, minute, spike if minute == SPIKE + 2 else ())
    archive.read("compact")
    return archive


def size_of(archive):
    return sum(file.stat().st_blocks * 512 for file in archive.path.glob("*/*"))


def shrink(archive, by=1):
    return archive.read("compact", "--max-size", f"{size_of(archive) - by}B")


def minutes_of(archive):
    seconds = (time.strptime(file.name[:13], "%Y%m%dT%H%M") for file in archive.files())
    start = FIRST_MINUTE // 60 + MIDNIGHT
    return [int(time.mktime(each) - time.timezone) // 60 - start for each in seconds]


def in_minutes(first, end):
    return between(round(60 * first), round(60 * end))


def figures_of(answer):
    """Lost samples are counted for whole sums, as they are for whole minutes."""
    status, out, _ = answer
    if isinstance(out, dict):
        out = {key: value for key, value in out.items() if key not in ("warnings", "quality")}
    return status, out


@pytest.mark.parametrize("seed", range(2))
def test_thinning_changes_no_answer_that_it_does_not_own_up_to(tmp_path, seed):
    archive = random_archive(tmp_path / "archive", seed)
    exact = [each for each in QUESTIONS if each not in NEEDS_MINUTES]
    first = random.Random(seed).randrange(85500, 86400)
    whole, ragged = answers(archive, (), exact), answers(archive, between(first, first + 400))
    spared = archive.files()[::7]
    for thin, lost in ((thin_to_five_minutes, set()), (thin_to_hours, NEEDS_HOURS_BLOCKS)):
        copy = Archive(shutil.move(archive.path, tmp_path / "aside"))
        shutil.copytree(copy.path, archive.path)
        thin(archive, spared)
        now = answers(archive, (), exact)
        changed = {question for question in exact if now[question] != whole[question]}
        assert changed - lost <= {"stat --json --by cgroup --interval 10m"} or not lost
        assert lost or not changed
        for before, after in (
            (whole, now),
            (ragged, answers(archive, between(first, first + 400))),
        ):
            for question, answer in after.items():
                is_same = figures_of(answer) == figures_of(before[question])
                assert is_same or "thinned" in answer[2], question
        assert "made 0 blocks" in archive.read("compact").stderr
        shutil.rmtree(archive.path)
        copy.path.rename(archive.path)
    expect_answers(archive, whole)


def test_detail_goes_in_order_and_history_goes_last(days):
    expected, states = days.read("export").stdout, []
    assert "thinned" not in days.read("compact", "--max-size", "1G").stderr
    while days.read("export").stdout == expected:
        old_hours = len(list(min(days.path.iterdir()).glob("*-60m*")))
        states.append((minutes_of(days), old_hours))
        last = shrink(days).stderr
    old = [([minute for minute in left if minute < DAY], hours) for left, hours in states]
    notable = list(range(SPIKE, SPIKE + 5))
    assert [len(left) for left, _ in old[:12]] == list(range(60, 0, -5))
    assert old[1][0][0] == 5
    assert old[11:16] == [(notable, 3), (notable, 2), (notable, 1), (notable, 0), ([], 0)]
    assert len(states[15][0]) == 40
    assert states[-1][0] == list(range(2 * DAY + 180, 2 * DAY + 200))
    assert "are deleted, since the archive is larger" in last
    assert days.profile().total == 40 * 3000


def test_an_answer_says_what_thinning_did_to_it(days):
    seconds = days.json("timeline", *in_minutes(SPIKE + 2, SPIKE + 3), "--interval", "1s")
    thin_to_five_minutes(days)
    assert days.json("timeline", *in_minutes(SPIKE + 2, SPIKE + 3), "--interval", "1s") == seconds

    report = days.report(*in_minutes(1.5, 7))
    assert report["samples"] == 10 * 3000
    assert "widened to" in report["warnings"][0] and "00:00:00 to 00:10:00" in report["warnings"][0]
    assert not days.report(*in_minutes(5, 10))["warnings"]
    assert days.profile(*in_minutes(1.5, 7)).total == 6 * 3000

    timeline = days.json("timeline", *in_minutes(1, 3), "--match", "sort", "--interval", "30s")
    cores = 25 * format_spec.PERIOD / 1e9
    assert timeline["total"]["values"] == pytest.approx([cores] * 4, rel=1e-3)
    assert "sums of up to 1m" in " ".join(timeline["warnings"])

    assert "no source lines" in days.read("report", "--lines").stderr
    assert "are left out" in days.read("export", "--pid", "7", status=1).stderr
    assert "have been thinned" in days.read("bundle", "-o", "/dev/null", status=1).stderr
    assert "left of thinned" in days.read("stat", "--by", "process", "-I", "1m", status=1).stderr
    bursts = days.read("timeline", "--bursts")
    assert "gzip" in bursts.stdout and "query" not in bursts.stdout and "1m" in bursts.stderr


def test_minutes_that_were_kept_give_their_full_detail(days):
    selection = in_minutes(SPIKE + 1.5, SPIKE + 4)
    expected = answers(days, selection)
    thin_to_hours(days, days.files()[50:55])
    expect_answers(days, expected, selection)


def test_a_late_minute_may_have_a_thinned_one_s_name(days):
    total = days.profile().total
    shrink(days)
    minute = FIRST_MINUTE + 60 * MIDNIGHT
    late = add_file(days, minute, format_spec.write(minute, [row("late;f", 7)]))
    shrink(days, 60 * 4096)
    assert late.exists() and minutes_of(days)[1] > DAY
    assert days.profile().total == total + 7


def test_a_minute_that_was_deleted_by_hand_does_not_come_back(days):
    days.files()[7].unlink()
    total = days.profile().total
    shrink(days, 50 * 4096)
    assert days.profile().total == total


def test_copies_and_bundles_from_before_count_once(days, tmp_path):
    expected = days.read("export").stdout
    copy = shutil.copytree(days.path, tmp_path / "copy")
    days.read("bundle", *in_minutes(62, 64), "-o", tmp_path / "b.flamelog")
    thin_to_hours(days)
    assert days.read("export", "--dir", tmp_path / "b.flamelog").stdout == expected
    assert days.read("export", "--dir", copy).stdout == expected
    for block in copy.glob("*/*.block"):
        block.unlink()
    assert days.read("export", "--dir", copy).stdout == expected


def spoil(path, place):
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)


def test_a_damaged_block_never_takes_the_place_of_its_minutes(days):
    expected = days.read("export").stdout
    first = min(days.path.glob("*/*-60m.block"))
    spoil(first, -1)
    limit = f"{size_of(days) - 1}B"
    recorded = subprocess.run(
        [FLAMELOG, "compact", "--dir", days.path, "--max-size", limit], capture_output=True
    )
    assert not recorded.returncode and b"damaged" in recorded.stderr
    assert days.read("export", *in_minutes(0, 3 * DAY)).stdout == expected


@pytest.mark.parametrize("place", [40, -1])
def test_a_damaged_thinned_block_is_reported_and_kept(days, place):
    expected = days.read("export", *in_minutes(0, 60)).stdout
    thin_to_five_minutes(days)
    hour, day = min(days.path.glob("*/*.thinned.block")), min(days.path.glob("*/*-1440m.block"))
    spoil(hour, place)
    assert days.read("export", *in_minutes(0, 60)).stdout == expected
    assert "cannot be made again" in days.read("compact", status=1).stderr
    day.unlink()
    assert "cannot be made again" in days.read("compact", status=1).stderr
    result = days.read("export")
    assert "is damaged" in result.stderr and "left out" in result.stderr and hour.exists()


@pytest.mark.parametrize("call", ["renameat", "unlinkat", "utimensat"])
def test_a_kill_at_any_step_of_thinning_loses_nothing(tmp_path, call):
    original = Archive(tmp_path / "original")
    original.path.mkdir()
    for minute in (0, 1, 7, 61, 2 * DAY):
        add_steady(original, minute)
    original.read("compact")
    expected = original.read("export").stdout
    limit = size_of(original) - sum(
        file.stat().st_blocks * 512
        for file in min(original.path.iterdir()).iterdir()
        if "1440m" not in file.name
    )

    def run(name, *tracing):
        archive = Archive(shutil.copytree(original.path, tmp_path / name))
        command = [FLAMELOG, "compact", "--dir", archive.path, "--max-size", f"{limit}B"]
        traced = ["strace", "-fo", tmp_path / "trace", "-e", call, *tracing, *command]
        return archive, subprocess.run(traced, capture_output=True).returncode

    run("traced")
    calls = [line for line in (tmp_path / "trace").read_text().splitlines() if f"{call}(" in line]
    steps = [number for number, line in enumerate(calls, 1) if line.endswith("= 0")]
    assert len(steps) >= 3
    for step in steps:
        archive, status = run(str(step), "-e", f"inject={call}:signal=KILL:when={step}")
        assert status and archive.read("export").stdout == expected
        archive.read("compact", "--max-size", f"{limit}B")
        assert archive.read("export").stdout == expected
        left = [file.name[16:] for file in min(archive.path.iterdir()).iterdir()]
        assert left == ["-1440m.thinned.block"]


def test_thinning_waits_for_a_reader_of_that_time(days):
    selection = [*in_minutes(0, 20), "--pid", "7"]
    expected = days.read("export", *selection).stdout
    slowed = [
        "strace",
        "-fo",
        "/dev/null",
        "-P",
        days.files()[0],
        "-e",
        "inject=openat:delay_enter=700000",
    ]
    command = [*slowed, FLAMELOG, "export", "--dir", days.path, *selection]
    folder = os.open(days.path, os.O_RDONLY)
    any_lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:
        while fcntl.fcntl(folder, fcntl.F_OFD_GETLK, any_lock)[0] == fcntl.F_UNLCK:
            assert reader.poll() is None
            time.sleep(0.01)
        shrink(days, 20 * 4096)
        assert reader.stdout.read() == expected
    os.close(folder)
    assert minutes_of(days)[0] == 60
