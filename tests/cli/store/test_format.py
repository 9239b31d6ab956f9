"""A damaged or forged file gets a message that names the cause, and costs nothing else."""

import json
import random
import resource

import block_spec
import format_spec
import pytest
import zstandard
from fleets import random_rows, random_vitals
from known_archive import FIRST_MINUTE, ROWS, add_file, add_minute, row
from machines import PROJECT
from profiles import Archive, flamelog, parse_folded


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at:][1:]


DAMAGE = {
    "is empty": lambda data: b"",
    "is truncated": lambda data: data[:-1],
    "is not a flamelog file": lambda data: b"main;work 12\n" * 10,
    "is damaged in its summary": lambda data: flip(data, 40),
    "is damaged in its stacks": lambda data: flip(data, 20 + int.from_bytes(data[4:8], "little")),
    "is damaged in its columns": lambda data: data[:-20] + bytes(20),
    "was written by a later flamelog": lambda data: format_spec.write(FIRST_MINUTE, [], version=3),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_one_damaged_file_does_not_hide_the_others(archive, message):
    damaged = archive.files()[0]
    damaged.write_bytes(DAMAGE[message](damaged.read_bytes()))

    assert f"{damaged} {message}" in archive.read("export").stderr
    assert archive.profile().total == 48
    assert archive.report()["quality"]["unreadable_files"] == 1
    assert message in Archive(damaged).read("report", status=1).stderr


def test_a_decompression_bomb_is_refused_by_its_header(empty):
    # A zstd frame that promises a terabyte.
    bomb = b"\x28\xb5\x2f\xfd\xe0" + (1 << 40).to_bytes(8, "little") + b"\x01\0\0"
    frame = format_spec.skippable(format_spec.COLUMNS, packed=bomb)
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, ROWS[1], extra_frames=frame))
    assert "more than the format's limit" in empty.read("report", status=1).stderr


def test_a_bomb_within_the_limit_is_refused_under_a_memory_cap(archive):
    total = archive.profile().total
    zeroes = zstandard.compress(bytes(500 << 20), 1)
    frame = format_spec.skippable(format_spec.COLUMNS, packed=zeroes)
    add_file(
        archive, FIRST_MINUTE - 60, format_spec.write(FIRST_MINUTE - 60, [], extra_frames=frame)
    )

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    result = flamelog("export", "--dir", archive.path, "--weight=samples", preexec_fn=cap)
    assert "unpacks to hundreds of times its size" in result.stderr
    assert sum(parse_folded(result.stdout).values()) == total


def test_unknown_frames_and_fields_are_skipped(empty):
    extra = format_spec.skippable(99, b"from the future")
    add_file(
        empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, ROWS[1], extra_frames=extra, new=1)
    )
    assert empty.profile().total == 48


def test_an_open_file_is_read_up_to_its_torn_end_and_only_once(empty):
    parts = [format_spec.write(FIRST_MINUTE, [part], id="a" * 32) for part in ROWS[1]]
    add_file(empty, FIRST_MINUTE, b"".join(parts) + parts[0][:-9], suffix="-a.open")
    assert empty.profile().total == 48
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, ROWS[1], id="a" * 32))
    assert empty.profile().total == 48


@pytest.mark.parametrize("command", [["report"], ["report", "--tree"], ["export"], ["flame"]])
def test_a_forged_archive_cannot_reach_the_terminal(empty, command):
    rows = [row("a\x1b[2J;b\udcff\x07", 1)]
    rows[0].frames[1] = (rows[0].frames[1][0], "/lib\x1b]0")
    notes = [{"pid": 0, "text": "\x1b[1m"}]
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, rows, notes=notes))
    result = empty.read(*command)
    assert r"b\xff\x07" in result.stdout
    assert not set("\x1b\x07") & set(result.stdout + result.stderr)


def version_of(file):
    return format_spec.HEADER.unpack_from(file.read_bytes())[3]


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_version_still_opens(version):
    fixture = Archive(PROJECT / f"tests/fixtures/version-{version}")
    (file,) = fixture.path.glob("*.zst")
    assert version_of(file) == version
    expected = (fixture.path / "expected.folded").read_text()
    assert fixture.read("export").stdout == expected


def test_a_thinned_block_still_opens():
    """It sums a day of random minutes, and `expected.json` has what those answered."""
    fixture = Archive(PROJECT / "tests/fixtures/thinned-1")
    (file,) = fixture.path.glob("*.thinned.block")
    block = block_spec.read(file.read_bytes())
    assert block_spec.read(block_spec.write(block)) == block
    for question, answer in json.loads((fixture.path / "expected.json").read_text()).items():
        assert fixture.read(*question.split()).stdout.splitlines() == answer


def test_both_fixtures_hold_the_same_rows():
    def as_csv(version):
        return Archive(PROJECT / f"tests/fixtures/version-{version}").read("export", "--format=csv")

    assert as_csv(1).stdout == as_csv(2).stdout
    old, new = (format_spec.read(f.read_bytes()) for f in PROJECT.glob("tests/fixtures/*/*.zst"))
    assert sorted(map(repr, old[0].rows)) == sorted(map(repr, new[0].rows))


def random_archive(path, versions):
    """The same three minutes each time, in these versions of the format."""
    path.mkdir()
    archive, chance, counters = Archive(path), random.Random(1), ["cycles", "instructions"]
    for number, version in enumerate(versions):
        rows = [row for _ in range(9) for row in random_rows(chance, 60, counters)]
        vitals = random_vitals(chance, counters, 60_000)
        add_minute(archive, rows, vitals, counters, number=number, version=version)
    return archive


@pytest.mark.parametrize("versions", [(1, 1, 1), (1, 2, 1)])
def test_version_1_answers_as_version_2_does(tmp_path, versions):
    old, new = random_archive(tmp_path / "old", versions), random_archive(tmp_path / "new", [2] * 3)
    assert tuple(map(version_of, old.files())) == versions
    for question in ("export --format csv", "report --lines", "stat --by thread", "timeline"):
        assert old.read(*question.split()).stdout == new.read(*question.split()).stdout != ""


def test_generated_archives_have_the_recorder_s_version(archive):
    archive.read("bundle", "-o", archive.path / "written")
    assert set(map(version_of, archive.files())) == {version_of(archive.path / "written")}
