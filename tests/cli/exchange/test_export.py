"""pprof, as Go's own tool reads it, and CSV."""

import csv
import io
import os
import re
import subprocess

import pytest
from known_archive import add_minute, row
from profiles import PPROF, flamelog


def pprof(archive, *flags, selection=()):
    path = archive.path / "profile.pb.gz"
    archive.read("export", "-o", path, *selection)
    return subprocess.check_output([*PPROF, *flags, path], text=True)


def top_of(archive, *flags):
    text = pprof(archive, "-top", "-nodefraction=0", *flags)
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.MULTILINE)
    return {name: (int(flat), int(cum)) for flat, cum, name in rows}


def test_pprof_has_the_totals_and_the_functions_of_report(archive):
    report = archive.report("--sort", "sym")
    ours = {r["symbol"]: (r["self"]["weight"], r["total"]["weight"]) for r in report["rows"]}
    theirs = top_of(archive, "-unit=ns")
    assert theirs.pop("[incomplete:no-cfi]") and theirs == ours
    assert sum(flat for flat, _ in top_of(archive, "-sample_index=samples").values()) == 63
    assert top_of(archive, "-sample_index=page-faults")["query"] == (7, 13)
    assert "/src/copy.c:12" in pprof(archive, "-top", "-lines")


def test_pprof_has_the_labels(node):
    tags = pprof(node, "-tags")
    for label in ("cart-0", "shop", "web-1", "/kubepods/pod1/c"):
        assert f": {label}\n" in tags


def test_the_weight_is_pprof_s_default_type(archive):
    assert "Type: page-faults" in pprof(archive, "-top", selection=("--weight", "page-faults"))


def rows_of(archive, *selection):
    return list(
        csv.DictReader(io.StringIO(archive.read("export", "--format=csv", *selection).stdout))
    )


def test_csv_has_each_slice_s_rows_in_order(archive):
    rows = rows_of(archive)
    assert [int(r["samples"]) for r in rows] == [1, 2, 8, 4, 16, 32]
    assert [r["page-faults"] for r in rows] == ["5", "7", "1", "0", "", ""]
    assert {key: rows[1][key] for key in ("time", "cpu", "tid", "cgroup", "weight", "stack")} == {
        **{"time": "2026-12-25T03:12:01.000Z", "cpu": "1", "tid": "11", "cgroup": "/pods/a/c1"},
        **{"weight": "20000000", "stack": "db;main;query"},
    }


def test_names_stay_text_in_csv(empty):
    add_minute(empty, [row('=cmd|"x",y;f<a,b>', 1)])
    (only,) = rows_of(empty)
    assert (only["comm"], only["stack"]) == ('\'=cmd|"x",y', '\'=cmd|"x",y;f<a,b>')


@pytest.mark.parametrize("command", ["export", "flame", "bundle"])
def test_a_new_output_file_is_only_for_the_one_who_asked(archive, tmp_path, command):
    new, old = tmp_path / "new", tmp_path / "old"
    old.write_text("x" * 10**6)
    old.chmod(0o644)
    for path in (new, old):
        flags = ["--dir", archive.path, "--since=2026-12-25 03:12Z", "--until=2026-12-25 03:14Z"]
        flamelog(command, *flags, "-o", path, env={**os.environ, "SUDO_UID": "61001"}, umask=0o022)
    assert (new.stat().st_mode & 0o777, new.stat().st_uid) == (0o600, os.geteuid() or 61001)
    assert (old.stat().st_mode & 0o777, old.stat().st_uid) == (0o644, os.geteuid())
    assert old.stat().st_size < 10**6
