"""An archive with known content, written by the second implementation of the format."""

import format_spec
import pytest
from known_archive import FIRST_MINUTE, ROWS, add_file
from profiles import Archive


@pytest.fixture
def empty(tmp_path):
    (tmp_path / "archive").mkdir()
    return Archive(tmp_path / "archive")


@pytest.fixture
def archive(empty):
    counters = [{"name": "page-faults", "enabled_ns": 100, "running_ns": 100}]
    first = format_spec.write(FIRST_MINUTE, ROWS[0], counters=counters, labels={"role": "db"})
    add_file(empty, FIRST_MINUTE, first)
    add_file(empty, FIRST_MINUTE + 60, format_spec.write(FIRST_MINUTE + 60, ROWS[1], host="web-2"))
    return empty
