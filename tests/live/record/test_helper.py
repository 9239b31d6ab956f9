"""Names come back by themselves after the helper or a parser was killed."""

import re
import signal

import pytest

NAMED = r"^spinner;_start;.*;main;outer;inner"
# For a command that the recorder runs.
HELPER = """
    helper() {
        until pgrep -P $PPID -r R,S,D -x flamelog-helper; do sleep 0.02; done
    }
"""


def record_script(box, script, before="", flags=""):
    """Returns the script's output and the recorder's messages."""
    # A cached index needs no parser.
    box.cache = "cache"
    box.compile("spinner.c", "-g")
    box.prepare("$CC -shared -fPIC $WORKLOADS/parser_fate.c -o fate.so")
    (box.path / "script").write_text(HELPER + script)
    result = box.run(
        f"""{before}
        FLAMELOG_DEBUG=1 LD_PRELOAD=$PWD/fate.so \\
            $RECORD --drain 200ms {flags} -- bash -e script 2>log"""
    )
    return result.stdout, (box.path / "log").read_text()


def test_a_killed_helper_is_replaced_by_one_that_inherits_nothing(box):
    shown, log = record_script(
        box,
        """
        for _ in 1 2 3; do kill -9 $(helper); sleep 0.1; done
        ./spinner 0.7
        readlink /proc/$(helper)/fd/*; grep anon_inode /proc/$(helper)/maps || true
        """,
    )
    profile = box.archive.profile()

    profile.only("^spinner;").expect(NAMED, 0.6)
    assert log.count("the indexing helper has died, and is started again") == 3
    assert re.findall(r"anon_inode:\S+", shown) == ["anon_inode:bpf-prog"]
    assert "/archive" not in shown
    profile.expect_none("^(flamelog-helper|exe);")


def test_a_job_that_dies_with_the_helper_is_run_again(box):
    record_script(
        box,
        f"""
        echo {signal.SIGSTOP:d} >fate
        ./spinner 1.5 &
        sleep 0.3; rm fate; kill -9 $(helper); wait
        """,
    )
    box.archive.profile().only("^spinner;").expect(NAMED, 0.3)


def test_the_jobs_that_die_with_the_helper_are_not_taken_for_the_command_s(box):
    record_script(
        box,
        f"""
        echo {signal.SIGSTOP:d} >fate
        for i in 1 2 3; do cp spinner $i; ./$i 0.3; kill -9 $(helper); done
        rm fate
        """,
        flags="-F 9999",
    )
    box.archive.profile().expect_none("^flamelog-helper;")


def test_killed_parsers_are_tried_again_ever_more_slowly(box):
    """Those of the kernel's names and of the vDSO die too."""
    shown, log = record_script(
        box,
        """
        spin_until() {
            until grep -q "job $1" log || ((SECONDS > 40)); do ./spinner 0.1; done
        }
        for job in 'binary .*/spinner' kallsyms; do spin_until "$job .*: Interrupted"; done
        sleep 0.6; rm fate
        for job in 'binary .*/spinner' 'binary .*/libc.so.6' kallsyms; do
            spin_until "$job .*: Success"
        done
        ./spinner 0.3 & echo $!; wait
        until grep -q 'job vdso .*: Success' log || ((SECONDS > 40)); do
            /usr/bin/python3 -c 'import time
for _ in range(300_000): time.monotonic()'
        done
        dd if=/dev/zero of=/dev/null bs=1M count=3000
        """,
        before=f"echo {signal.SIGKILL:d} >fate",
    )
    box.archive.profile("--pid", shown.strip()).expect(NAMED)
    box.archive.profile("--comm=dd").expect(r"vfs_read_\[k\]", 0.5, samples=3)
    assert re.search(r"job vdso .*: Success", log)
    assert 2 <= len(re.findall(r"job binary \S+/spinner .*: Interrupted", log)) <= 6


@pytest.mark.parametrize("fate", [signal.SIGSEGV.value, 0], ids=["crash", "CPU limit"])
def test_a_file_that_breaks_the_parser_is_parsed_once(box, fate):
    _, log = record_script(
        box,
        f"""
        prlimit --pid $(helper) --cpu=2
        echo {fate} >fate; ./spinner 0.2
        until grep -q 'job binary .*/spinner' log || ((SECONDS > 40)); do sleep 0.05; done
        rm fate; ./spinner 0.6
        """,
    )
    assert re.findall(r"job binary \S+/spinner .*: (.*)", log) == ["Exec format error"]
