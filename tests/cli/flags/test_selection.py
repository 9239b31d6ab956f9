import os
import shutil

import pytest
from known_archive import FIRST_MINUTE
from profiles import flamelog, parse_folded


@pytest.mark.parametrize(
    "selection, samples",
    [
        ([], 63),
        (["--since", "2026-12-25T03:12:01Z"], 62),
        (["--until", "2026-12-25T03:12:01Z"], 1),
        (["--since", "2026-12-25 04:12:59 +01:00", "--until", f"@{FIRST_MINUTE + 61}"], 20),
        (["--since", f"@{FIRST_MINUTE}.5", "--until", f"@{FIRST_MINUTE + 1}.5"], 2),
        (["--around", "2026-12-25T03:13:00Z"], 60),
        (["--around", "2026-12-25T03:13:00Z", "--window", "1s"], 20),
        (["--comm", "w*"], 48),
        (["--comm", "db", "--comm", "web"], 63),
        (["--pid", "10"], 15),
        (["--tid", "11,20"], 50),
        (["--cpu", "1-3"], 10),
        (["--cgroup", "/pods/a"], 3),
        (["--cgroup", "pods/a*/"], 7),
        (["--cgroup", "/"], 63),
        (["--host", "*-2"], 48),
        (["--label", "role=d?"], 15),
        (["--mode", "kernel"], 8),
        (["--mode", "User"], 55),
        (["--match", "^(sort|vfs_read)$"], 12),
        (["--match", "query", "--mode", "user", "--cpu", "0"], 1),
    ],
)
def test_selection(archive, selection, samples):
    assert archive.profile(*selection).total == samples
    assert archive.report(*selection)["samples"] == samples
    assert f" {samples} samples," in archive.read("flame", *selection).stdout


def test_times_are_local_and_the_reader_says_so(archive):
    result = flamelog(
        *["export", "--dir", archive.path, "--weight=samples", "--until", "2026-12-25 12:12:30"],
        env={**os.environ, "TZ": "JST-9"},
    )
    assert sum(parse_folded(result.stdout).values()) == 3
    assert f"{archive.path}, 2026-12-25 12:12:00 to 12:12:30 (JST +0900)" in result.stderr


def test_weights(archive):
    assert archive.profile(weight="cpu").total == 63 * 10**7
    assert archive.profile(weight="page-faults").total == 13
    warning = archive.read("export", "--weight", "page-faults").stderr
    assert "48 samples were recorded without page-faults" in warning
    refusal = archive.read("export", "--weight", "cycles", status=1).stderr
    assert "cycles is n/a" in refusal and "cpu, samples, page-faults" in refusal


def test_sources(archive, tmp_path):
    def total(*arguments, **options):
        result = flamelog("export", "--weight=samples", *arguments, **options)
        return sum(parse_folded(result.stdout).values())

    assert total("--dir", archive.files()[0]) == 15
    assert total("--dir", archive.files()[0].parent) == 63
    assert total(env={"FLAMELOG_DIR": str(archive.path)}) == 63
    shutil.copytree(archive.path, tmp_path / "flamelog.data")
    assert total(cwd=tmp_path, env={}) == 63
    assert total("--dir", archive.path, "--dir", tmp_path / "flamelog.data") == 63


@pytest.mark.parametrize(
    "selection, cause",
    [(["--since", "2027-01-01"], "no samples in that time"), (["--comm", "x"], "no samples match")],
)
def test_an_empty_selection_says_what_the_archive_holds(archive, selection, cause):
    result = flamelog("report", "--dir", archive.path, *selection, status=1, env={"TZ": "UTC"})
    assert cause in result.stderr and "holds 2026-12-25 03:12:00 to 03:14:00" in result.stderr
    assert not result.stdout
