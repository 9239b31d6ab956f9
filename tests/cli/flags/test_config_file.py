"""record --config, as far as it shows without recording."""

import format_spec
import pytest
from known_archive import FIRST_MINUTE, add_file, row
from machines import PROJECT
from profiles import Archive, flamelog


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
        ('label = "rack=row #4', "line 1: its quote is not closed"),
        ('label = rack="row #4', "its quote is not closed"),
        ("label = role != web", "is not KEY=VALUE"),
        ("min-free = 5", "such as 10G or 5%"),
        ("min-free = 100%", "is not a percentage below 100"),
        ("max-size = 1,5G", "is not a size"),
        ("max-size = 0x10G", "is not a size"),
        ("freq = 1.000", "is not a whole number"),
        ("freq = 49 MHz", "is not a whole number"),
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


@pytest.mark.parametrize(
    "name, value",
    [
        ("max-size", "10 GB"),
        ("max-memory", "10Gi"),
        ("cache-size", "1.5 GiB"),
        ("min-free", "5%"),
        ("max-cpu", "0.5 %"),
        ("freq", "49Hz"),
        ("freq", "\u00a049"),
        ("keep", "1y"),
        ("keep", "\u201c6\u00a0months\u201d"),
    ],
)
def test_a_value_is_spelled_the_same_in_a_file_and_as_a_flag(tmp_path, name, value):
    assert "2147483647" in complaint(tmp_path, f"\u00a0{name}\u00a0= {value}\u00a0# why")
    assert "2147483647" in complaint(tmp_path, "", f"--{name}={value}")


@pytest.mark.parametrize("unit", ["G", " GB", "Gi", " gib"])
def test_every_unit_is_a_power_of_1024(tmp_path, unit):
    assert "2147483647" in complaint(tmp_path, f"ring-size = 1{unit}")
    assert "at most 1G" in complaint(tmp_path, f"ring-size = 1.0000001{unit}")


def test_ship_reads_the_same_spellings(tmp_path):
    (tmp_path / "conf").write_text('keep =\u00a01 year\ntenant = "a #b" # why\n')
    refusal = flamelog("ship", "--config", tmp_path / "conf", status=2).stderr
    assert "line 2: tenant: 'a #b' is not a name" in refusal


@pytest.mark.parametrize(
    "typed, labels",
    [
        ("role = hypervisor", {"role": "hypervisor"}),
        ('rack="b12"', {"rack": "b12"}),
        ("\"rack\" =\u00a0'b 12' ", {"rack": "b 12"}),
        ("rack==\u201cb12\u201d", {"rack": "b12"}),
        ('{role="db", rack="b12"}', {"role": "db", "rack": "b12"}),
        ("a=1,b=2 c=3", {"a": "1", "b": "2", "c": "3"}),
        ('dn="cn=x,ou=y"', {"dn": "cn=x,ou=y"}),
        ("team=O'Brien, Smith", {"team": "O'Brien, Smith"}),
    ],
)
def test_a_label_is_stored_and_found_however_it_is_typed(tmp_path, typed, labels):
    archive = Archive(tmp_path / "archive")
    (tmp_path / "stacks").write_text("app;main 3\n")
    flamelog("import", "--dir", archive.path, "--label", typed, tmp_path / "stacks")
    assert format_spec.read(archive.files()[0].read_bytes())[0].summary["labels"] == labels
    assert archive.report("--label", typed)["samples"] == 3
    flamelog("report", "--dir", archive.path, "--label", f"{next(iter(labels))} = x", status=1)


def test_a_label_that_was_stored_with_its_spaces_and_quotes_is_found(empty):
    labels = {"role ": " hypervisor", "rack": '"b12"'}
    add_file(empty, FIRST_MINUTE, format_spec.write(FIRST_MINUTE, [row("a;b", 3)], labels=labels))
    assert empty.report("--label", "role=hypervisor", "--label", "rack=b1?")["samples"] == 3
