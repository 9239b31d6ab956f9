"""Real incidents. tests/vm/test_incidents.py has them on a whole machine, with huge pages."""

import os
import shlex
import subprocess

import pytest
from incidents import INCIDENTS, LIMITED_CGROUP, expect_first_finding, script_for, windows_in
from machines import FLAMELOG

pytestmark = [pytest.mark.alone, pytest.mark.waits]

STAGED = [name for name in INCIDENTS if name != "huge"]


@pytest.fixture(scope="module")
def windows(module_box):
    script = script_for(module_box, STAGED, threads=2, seconds=4, quiet=3)
    (module_box.path / "stage.sh").write_text(script)
    staged = module_box.run(f"{LIMITED_CGROUP} $RECORD -F 99 -- bash stage.sh $limited")
    return windows_in(staged.stdout)


@pytest.mark.parametrize("name", STAGED)
def test_the_first_finding_is_the_incident(module_box, windows, name):
    expect_first_finding(module_box.archive, name, windows[name], margin=2)


def test_the_whole_recording_has_each_incident_and_a_command_that_runs(module_box, windows):
    findings = module_box.archive.json("explain", "--limit", 0)["findings"]
    found = {(finding["cause"], finding["processes"][0]["name"]) for finding in findings}
    assert found >= {(INCIDENTS[name].cause, name) for name in STAGED}
    for finding in findings:
        subprocess.run(
            shlex.split(finding["command"]),
            cwd=module_box.path,
            env={**os.environ, "PATH": str(FLAMELOG.parent)},
            capture_output=True,
            check=True,
        )


def test_locks_names_the_spinner_from_samples_alone(module_box, windows):
    start, end = windows["flock"]
    locks = module_box.archive.json("locks", "--since", f"@{start:.0f}", "--until", f"@{end:.0f}")
    first = locks["rows"][0]
    assert (first["function"], first["through"][0]["name"]) == ("flock_lock_inode", "flock()")
    assert first["user_code"][0]["name"] == "lock_file"
    assert first["processes"][0]["name"] == "flock"
    assert locks["waits"] is None


def test_steady_load_and_idleness_have_no_finding(box):
    box.compile("incidents.c", "-pthread")
    box.run("""
        $RECORD -F 99 --dir idle -- sleep 8 & idle=$!
        $RECORD -F 99 -- ./incidents mmap 8
        wait $idle
    """)
    for archive in (box.archive, type(box.archive)(box.path / "idle")):
        findings = archive.json("explain")["findings"]
        assert not [finding for finding in findings if finding["cause"] != "steal"]
