"""Workloads that would make a careless recorder grow, spin or die."""

import os
import shlex

import pytest

pytestmark = pytest.mark.x86

BINARIES = int(os.environ.get("BINARIES", "400"))
MOST_BINARIES_HELD = 3072
# In a recorded command, this prints the recorder's descriptors, heap and mappings.
GAUGES = """gauges() {
    echo $(ls /proc/$PPID/fd | wc -l) $(awk '/^RssAnon/ { print $2 }' /proc/$PPID/status) \\
        $(wc -l </proc/$PPID/maps) >>gauges
}
"""


def record_script(box, script, flags=""):
    (box.path / "work").write_text(GAUGES + script)
    command = f"$RECORD --drain 200ms {flags} -- bash -e work"
    box.run(
        f"export RECORD; unshare -m bash -c {shlex.quote(command)}", timeout=max(300, BINARIES // 5)
    )
    return [list(map(int, line.split())) for line in (box.path / "gauges").read_text().splitlines()]


@pytest.mark.long
def test_many_deleted_binaries_on_a_tmpfs_and_then_one_more(box):
    """`make soak` has enough to pass the usual limit. Otherwise a budget brings it down to 60."""
    passes_limit = BINARIES // 2 > MOST_BINARIES_HELD
    box.compile("spinner.c")
    script = f"""mkdir disk; mount -t tmpfs tmpfs disk
        for n in $(seq {BINARIES}); do
            cp spinner disk/copy; echo $n >>disk/copy; disk/copy 0.015; rm disk/copy
            ((n % {BINARIES // 4})) || gauges
        done
        # A job that was reading the last one has to end.
        sleep 1; umount disk; ./spinner 0.7"""
    _, half, _, end = record_script(box, script, "" if passes_limit else "--max-memory 36M")
    print(f"descriptors, heap in kB and mappings: {half} at half, {end} at the end")

    assert end[0] < half[0] + 15 and end[1] < half[1] + 4096
    assert end[2] < half[2] + (500 if passes_limit else 100)
    box.archive.profile("--comm=spinner").expect("_start;.*main;outer;inner", 0.8)


def test_a_process_with_60000_mappings(box):
    box.compile("mappings.c", "-pthread")
    before, after = record_script(box, "gauges; ./mappings 60000 2; gauges")

    box.archive.profile().only("among_mappings").expect("_start;.*main;among_mappings", 0.9, 200)
    assert after[1] < before[1] + 4096


def test_a_perf_map_that_grows_without_end(box):
    box.compile("stacks.c")
    lines = "".join(f"{0x10000000 + 16 * n:x} 10 {'filler' * 30}{n}\n" for n in range(100_000))
    (box.path / "lines").write_text(lines + "7770000 10 newest\n")
    script = """./stacks generated 99 0x7770000 & map=/tmp/perf-$!.map
        trap "kill $!; sleep 0.5; rm $map" EXIT
        for n in $(seq 20); do
            cat lines >>$map; sleep 0.3; gauges
            stat -Lc %s /proc/$PPID/map_files/* 2>/dev/null |
                sort -u | awk '{ n += $1 } END { printf "%d\\n", n / 1e6 }' >>mapped
        done"""
    readings = record_script(box, script)

    mapped_mb = list(map(int, (box.path / "mapped").read_text().split()))
    assert max(mapped_mb) < mapped_mb[0] + 120
    assert readings[-1][1] < readings[0][1] + 4096
    box.archive.profile().only(r"_\[j\]").expect("newest", 0.5)


def test_a_binary_that_is_truncated_while_it_is_indexed(box):
    box.compile_large_spinner(200_000)
    box.compile("spinner.c")
    # Each round cuts its file a little later after the first sample in it.
    script = """for n in $(seq 12); do
            cp large cut$n; echo $$ $n >>cut$n; ./cut$n 0.02; sleep $((n * n))e-3
            truncate -s 1000 cut$n
        done; gauges; sleep 0.5; ./spinner 0.7"""
    record_script(box, script)

    box.archive.profile("--comm=spinner").expect("_start;.*main;outer;inner", 0.8)
    named = box.archive.profile().only("^cut.*;inner")
    named.without(r"\[incomplete:no-table\];inner|main;outer;inner").expect_none(".")
