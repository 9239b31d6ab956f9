"""`timeline --fill` answers at any interval, and says how fine each stretch really is."""

import pytest
from known_archive import add_minute, row, seconds


@pytest.fixture
def mixed(empty):
    add_minute(empty, [row("db;spike", 1, slice=59)])
    add_minute(empty, [row("db;blip", 10, slice=3)], number=1, slice_ns=10**8)
    return empty


def test_a_long_slice_is_spread_even_if_it_starts_before_the_selection(mixed):
    flags = *seconds(59.5, 60.5), "--interval=100ms", "--weight=samples"
    timeline = mixed.json("timeline", *flags, "--fill")
    assert timeline["total"]["values"] == pytest.approx([1] * 5 + [0, 0, 0, 100, 0])
    assert [(each["since"][14:], each["slice_seconds"]) for each in timeline["stretches"]] == [
        ("12:59.500Z", 1),
        ("13:00.000Z", 0.1),
    ]
    assert "slices of 1s" in mixed.read("timeline", *flags, status=1).stderr


def test_only_time_that_was_not_recorded_is_empty(mixed):
    timeline = mixed.json("timeline", "--fill", "--comm=nobody", "--interval=1m", *seconds(0, 180))
    assert timeline["total"]["values"] == [0, 0, None]
    assert "holds" in mixed.read("timeline", "--fill", *seconds(180, 240), status=1).stderr
    assert "--fill goes only" in mixed.read("timeline", "--fill", "--bursts", status=2).stderr
