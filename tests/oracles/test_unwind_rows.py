"""Every unwind row agrees with binutils' reading of the same CFI."""

import re
import shutil

import pytest
from inspection import gcc_file, inspect, output

X86 = "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15".split()  # noqa: SIM905
NO_INFO, UNSUPPORTED, ROOT, REGISTER, MEMORY, SIGNAL = range(6)
SAME, LOST, AT_CFA, AT_BASE, AT_FP, IN_REGISTER = range(6)


def readelf_rows(path):
    """Yields (start, end, {column: rule}). A function without rows has its CIE's."""
    text = output("readelf", "--debug-dump=frames-interp,no-follow-links", path)
    first_rows = {}
    for entry in re.sub(r"r\d+ \((\w+)\)", r"\1", text).split("\n\n"):
        title, *lines = entry.strip().split("\n")
        names = lines[0].split() if lines else []
        rows = [dict(zip(names, line.split(), strict=True)) for line in lines[1:]]
        if " CIE " in title and rows:
            first_rows[title.split()[0]] = rows[0]
        elif function := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", title):
            rows = rows or [{**first_rows[function[1]], "LOC": function[2]}]
            ends = [row["LOC"] for row in rows[1:]] + [function[3]]
            for row, end in zip(rows, ends, strict=True):
                if int(row["LOC"], 16) < int(end, 16):
                    yield int(row["LOC"], 16), int(end, 16), row


def column_agrees(theirs, ours):
    if theirs in ("u", "s"):
        return ours[0] == SAME
    if theirs == "exp":
        return ours[0] in (AT_BASE, AT_FP)
    if theirs in X86:
        return ours == [IN_REGISTER, X86.index(theirs)]
    return ours == [AT_CFA, int(theirs[1:])]


def agrees(row, rule):
    kind, register, offset, *columns = rule
    if row["ra"] == "u":
        return kind == ROOT
    if kind == UNSUPPORTED:
        # Only libgcc's jump to a handler saves these two, and its CFI is wrong at the end.
        return "rax" in row and "rdx" in row
    if row["CFA"] == "exp":
        # readelf does not evaluate expressions. The live tests walk through each kind.
        return kind in (REGISTER, MEMORY, SIGNAL)
    theirs = [row.get(name, "u") for name in ("ra", "rbp", "rbx")]
    return (kind, f"{X86[register]}{offset:+}") == (REGISTER, row["CFA"]) and all(
        map(column_agrees, theirs, columns)
    )


@pytest.mark.parametrize(
    "option",
    [
        "-print-file-name=libc.so.6",
        "-print-file-name=libstdc++.so.6",
        pytest.param("-print-prog-name=cc1", marks=pytest.mark.long),
    ],
)
def test_rows_agree_with_readelf(option):
    if "x86_64" not in output("gcc", "-dumpmachine"):
        pytest.skip("the comparison knows only x86-64's registers")
    path = gcc_file(option)
    cases = [
        (address, row) for start, end, row in readelf_rows(path) for address in (start, end - 1)
    ]
    found = inspect([address for address, _ in cases], path)
    wrong = [
        (hex(address), row, ours["rule"])
        for (address, row), ours in zip(cases, found, strict=True)
        if not agrees(row, ours["rule"])
        # glibc describes the bottom of a makecontext() stack as if it had a caller.
        and (ours["frames"][0][0], ours["rule"][0]) != ("__start_context", ROOT)
    ]
    print(f"{path}: {len(cases) // 2} rows")
    assert len(cases) > 20000
    assert not wrong[:10]
    assert sum(ours["rule"][0] == UNSUPPORTED for ours in found) < 100


def saved_agrees(theirs, ours):
    """Between a register's pop and the return, or before its push, both places hold its value."""
    return ours[0] in (SAME, LOST) or theirs in ("u", "s") or column_agrees(theirs, ours)


@pytest.mark.parametrize(
    "option",
    ["-print-file-name=libc.so.6", "-print-prog-name=as", "-print-file-name=libstdc++.so.6"],
)
def test_rows_worked_out_from_code_agree_with_the_cfi_that_was_removed(option, tmp_path):
    if "x86_64" not in output("gcc", "-dumpmachine"):
        pytest.skip("only on x86-64 are frames without a frame pointer followed")
    path, bare = shutil.which(gcc_file(option)) or gcc_file(option), tmp_path / "bare"
    output("objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", path, bare)
    cases = [
        (address, row)
        for start, end, row in readelf_rows(path)
        for address in (start, end - 1)
        if row["CFA"] != "exp" and row["ra"] != "u"
    ]
    found = zip(cases, inspect([address for address, _ in cases], bare), strict=True)
    ruled = [(hex(at), row, ours["rule"]) for (at, row), ours in found if ours["rule"][0]]
    wrong = [
        (address, row, rule)
        for address, row, rule in ruled
        if row["CFA"].startswith(X86[rule[1]])
        and (row["CFA"] != f"{X86[rule[1]]}{rule[2]:+}" or rule[0] != REGISTER)
        or not all(map(saved_agrees, [row.get("rbp", "u"), row.get("rbx", "u")], rule[4:]))
    ]
    print(f"{path}: {len(ruled)} of {len(cases)} have a rule")
    assert len(ruled) > 0.5 * len(cases)
    assert not wrong, (len(wrong), [(at, row["CFA"], rule) for at, row, rule in wrong[::4][:9]])
