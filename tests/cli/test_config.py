"""record --config, as far as it shows without recording."""

import pytest
from machines import PROJECT
from profiles import flamelog


def complaint(tmp_path, content, *flags):
    path = tmp_path / "flamelog.conf"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    # Should the file pass, a process that cannot exist ends the run.
    return flamelog("record", "--config", path, "--pid=2147483647", *flags, status=None).stderr


@pytest.mark.parametrize(
    "content",
    [
        "slice = 7s",
        "\ufeff# a comment\r\n\r\n[Record]\r\n  SLICE=7s  \r\n",
        "--slice: '7s' # why",
        'freq = 49\n\tslice = "7 seconds"\n',
        "slice = 1s\njava_maps\nexact-counters = No\nlocks = auto\nF = 9\nslice = 7s",
    ],
)
def test_a_line_is_its_flag_however_it_is_typed(tmp_path, content):
    assert "--slice must be at least 10ms and divide" in complaint(tmp_path, content)
    assert "2147483647" in complaint(tmp_path, content, "--slice=2s")


@pytest.mark.parametrize(
    "content, message",
    [
        ("\n\nfrequency = 9", "line 3: 'frequency' is no flag of `flamelog record`"),
        ("freq 9", "line 1: 'freq 9' is no flag"),
        ("freq", "freq: '' is not a whole number"),
        ("keep = 30", "keep: '30' is not a duration of an hour or more"),
        ("max-size = 10", "is not a size with its unit"),
        ("max-cpu = 0", "is not a percentage above 0"),
        ("java-maps = perhaps", "is not yes or no"),
        ('label = "rack=row #4"', "line 1: its quote is not closed"),
        ("config = other", "'config' is no flag"),
        ("[serve]\nfreq = 9", "line 2: it is under [serve]"),
        ("[record", "line 1: it is not NAME = VALUE"),
        ("freq = 9".encode("utf-16"), "Save it as UTF-8"),
        ("# first\rfreq = 9\r", "CR alone"),
        ("#" * 70_000, "larger than 64 KiB"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_mistake_is_named(tmp_path, content, message):
    assert message in complaint(tmp_path, content)


def test_a_missing_file_is_an_error(tmp_path):
    assert "No such file" in flamelog("record", "--config", tmp_path / "no", status=2).stderr


def test_every_line_of_the_packaged_file_works(tmp_path):
    text = (PROJECT / "packaging/flamelog.conf").read_text()
    uncommented = text.replace("\n#", "\n").replace("\n ", "\n# ")
    assert "\nlocks = auto" in uncommented
    assert "2147483647" in complaint(tmp_path, uncommented)
