"""Hosts and times with different slices give the page the same timeline as their files do."""

from fleets import Archives, Database, between, plain_host
from known_archive import row


def test_a_filled_timeline_is_that_of_the_files(tmp_path, alone):
    def spike(_):
        return [row("db;spike", 10, slice=31)]

    coarse = plain_host(tmp_path / "a", "a", [0, 1], spike)
    fine = plain_host(tmp_path / "b", "b", [1, 2], spike, slice_ns=10**8)
    files, database = Archives([coarse, fine]), Database(alone)
    database.ship(coarse, f"--dir={fine.path}")
    for more in ("--comm=db", "--comm=nobody"):
        flags = "--fill", "--interval=100ms", more, *between(0, 240)
        expected = files.json("timeline", *flags)
        assert [each["slice_seconds"] for each in expected["stretches"]] == [1, 0.1]
        assert database.json("timeline", *flags) == expected
