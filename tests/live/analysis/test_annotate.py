"""`annotate` on real recordings, against objdump and perf."""

import re

import pytest
from pytest import approx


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
