"""The reading commands on real recordings, against objdump and perf."""

import re
from collections import Counter
from contextlib import closing

import pytest
from machines import FLAMELOG
from profiles import Archive
from pytest import approx
from terminal import Terminal


@pytest.fixture
def on_host(box):
    if box.machine.is_guest:
        pytest.skip("perf and tmux are run on the host only")
    return box


@pytest.mark.portable
def test_annotate_has_objdump_s_instructions(box):
    box.compile("timing.c", "-g")
    box.record("./timing split $T")
    rows = box.archive.json("annotate", "three_parts")["rows"]
    objdump = (
        "llvm-objdump --disassemble-symbols"
        if box.machine.arch == "arm64"
        else "objdump --disassemble"
    )
    text = box.prepare(f"{objdump}=three_parts --no-show-raw-insn timing")
    theirs = re.findall(r"^ +(\w+):\s+(\S+)", text, re.MULTILINE)
    assert [int(row["address"], 16) for row in rows] == [int(address, 16) for address, _ in theirs]
    # The two spell operand sizes, moves of a register's bits, and padding differently.
    alike = [
        row["instruction"][:3] == name[:3] for row, (_, name) in zip(rows, theirs, strict=True)
    ]
    assert sum(alike) > 0.9 * len(rows)
    hottest = max(rows, key=lambda row: row["samples"])
    assert hottest["file"].endswith("timing.c") and hottest["source"] == "BURN(seconds)"
    with_inlined = box.archive.profile().only(r";three_parts(;[^;]*_\[i\])*$")
    assert sum(row["samples"] for row in rows) == with_inlined.total


def test_annotate_finds_the_instructions_that_perf_does(on_host):
    on_host.compile("cache_flush.c")
    on_host.record("perf record -qN -e cpu-clock -F 3967 ./cache_flush 2", "-F 4001")
    rows = on_host.archive.json("annotate", "wait_for_memory")["rows"]
    text = on_host.run("perf annotate --stdio -s wait_for_memory").stdout
    theirs = {
        f"0x{at}": float(share) for share, at in re.findall(r"^ +([\d.]+) +: +(\w+):", text, re.M)
    }
    # With 8,000 samples each, two shares differ by 0.8 points or less in a standard deviation.
    # On some CPUs the flush and the load are about as slow, so either can be the hottest.
    ours = {row["address"]: 100 * row["share"] for row in rows}
    assert max(ours.values()) > 30
    assert ours == approx({address: theirs.get(address, 0) for address in ours}, abs=5)


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_annotate_refuses_a_binary_that_has_changed(box, flags):
    box.compile("spinner.c", flags)
    box.record("./spinner 2")
    box.archive.read("annotate", "inner")
    box.prepare("mv spinner old")
    assert "cannot read" in box.archive.read("annotate", "inner", status=1).stderr
    box.compile("spinner.c", f"-O0 {flags}")
    assert "the binary that was recorded" in box.archive.read("annotate", "inner", status=1).stderr
    box.archive.read("annotate", "inner", "--binary", box.path / "old", status=1 if flags else 0)


def test_a_real_spike_tops_the_bursts(box):
    box.compile("timing.c")
    start = int(box.run("$RECORD -- ./timing burst 10").stdout.split()[0])
    burst = box.archive.json("timeline", "--bursts")["rows"][0]
    window = box.archive.report("--since", f"@{start}", "--until", f"@{start + 2}")
    assert (burst["symbol"], burst["since"], burst["until"]) == (
        "spike",
        window["since"],
        window["until"],
    )


def test_two_builds_are_compared(box):
    box.compile("timing.c")
    box.compile("spinner.c")
    box.run("$RECORD -- bash -c './timing split 1; ./spinner 1'")
    builds = {
        name: row["build_id"][:8] for name, row in box.archive.rows("process", "comm").items()
    }
    rows = box.archive.json(
        "diff", "--base", f"build={builds['timing']}", "--new", f"build={builds['spinner']}"
    )["rows"]
    changes = {row["symbol"]: row["self"]["change"] for row in rows}
    assert changes["inner"] > 0 > changes["three_parts"]


FIELD_SETS = [
    "",
    "--header",
    "-G",
    "--ns -F +pid,+misc,+srcline",
    "-F comm,tid,time,period,event,ip,sym",
    "-F comm,pid,tid,period,event,ip,sym,dso",
    "-G -F comm,tid,period,event,ip,sym,dso",
    "-F comm,period,event,ip,sym,symoff",
    "--show-task-events --show-mmap-events",
]


def test_perf_script_imports_to_perf_s_own_totals(on_host):
    on_host.compile("timing.c", "-g")
    on_host.run(
        "perf record -qN -g --sample-cpu -e cpu-clock,page-faults -F 199 "
        "./timing faults 0.5 'a: [1] 22'"
    )
    periods = on_host.run("perf script -G -F period,event").stdout.split()
    totals = {"cpu-clock": 0, "page-faults": 0}
    for period, event in zip(periods[::2], periods[1::2], strict=True):
        totals[event.rstrip(":")] += int(period)
    for number, fields in enumerate(FIELD_SETS):
        on_host.run(f"perf script {fields} | $FLAMELOG import --dir {number}")
        archive = Archive(on_host.path / str(number))
        assert {event: archive.report("-e", event)["weight"] for event in totals} == totals, fields
        archive.profile("-e", "page-faults").expect(r"^a: \[1\] 22;.*touch_pages", 0.5, 10)


# With call chains and without. Each set has fields that look like frames, or lacks some.
ODD_FIELDS = [
    "ip,sym",
    "comm,ip,sym",
    "period,ip,sym",
    "comm,misc,addr,ip,sym,symoff",
    "comm,cpu,event,weight,data_src,ip,sym,insn,insnlen",
    "comm,tid,time,addr,ip,sym,iregs,phys_addr,data_page_size",
    "pid,tod,ip,sym,phys_addr",
]


@pytest.mark.parametrize("chains", ["-g", ""])
def test_perf_script_gives_the_same_stacks_with_any_fields(on_host, chains):
    on_host.compile("timing.c")
    on_host.run(
        f"perf record -qN {chains} --sample-cpu -dW -I --phys-data --data-page-size -k mono "
        "-e page-faults -c 500 ./timing faults 0.1 cc1"
    )
    printed = on_host.run("perf script -F comm,ip,sym").stdout
    samples = [s.splitlines()[1:] for s in printed.split("\n\n")[:-1]] if chains else []
    stacks = [";".join(line.split(None, 1)[1] for line in sample[::-1]) for sample in samples]
    stacks = stacks or [
        f"[incomplete:no-stack];{line.split()[-1]}" for line in printed.splitlines()
    ]
    assert "touch_pages" in printed
    for fields in ODD_FIELDS:
        on_host.run(f"perf script -F {fields} | $FLAMELOG import --dir {fields}")
        found = Counter()
        for line, count in Archive(on_host.path / fields).profile().lines.items():
            thread, _, stack = line.partition(";")
            assert thread in (("cc1", "timing") if "comm" in fields else ("[unknown]",)), fields
            found[stack.replace("[kernel]", "[unknown]").replace("_[k]", "")] += count
        assert found == Counter(stacks), fields


def test_top_samples_by_itself_and_leaves_nothing(on_host):
    on_host.compile("spinner.c", "-g")
    (on_host.path / "tmp").mkdir()
    command = f"./spinner 40 & TMPDIR=$PWD/tmp FLAMELOG_DIR=none {FLAMELOG} top --pid $! && kill $!"
    with closing(Terminal(on_host.path, command)) as top:
        top.expect(r"\Alive.*Symbol *\n[^\n]*spinner +\[\.\] inner")
        top.press("a")
        top.expect(r"Instructions of inner.*\d+\.\d\d% +\d+ +[0-9a-f]+  \w+")
        top.press("q")
        top.expect("status 0")
    assert not list((on_host.path / "tmp").iterdir())


def test_top_follows_a_running_recorder(on_host):
    on_host.compile("timing.c")
    on_host.compile("spinner.c")
    script = "./spinner 60 & until [ -e go ]; do sleep 0.1; done; kill $!; exec ./timing split 60"
    record = (
        f"{FLAMELOG} record --dir archive --cache {on_host.cache} --drain 1s -- sh -c '{script}'"
    )
    wait = "until ls archive/*/*.open; do sleep 0.1; done"
    command = f"{record} 2>log & {wait}; FLAMELOG_DIR=archive {FLAMELOG} top -I 2s; kill $!; wait"
    with closing(Terminal(on_host.path, command)) as top:
        top.expect(r"\Alive.*inner")
        (on_host.path / "go").touch()
        top.expect(r"\Alive(?!.*inner).*three_parts")
        top.press("Home")
        top.expect(r"\Apast.*inner")
        top.press("q")
        top.expect("status 0")
