"""Stacks that pass through several runtimes."""

import pytest

# Python calls generated code, which calls back into Python, which calls more generated code.
SCRIPT = """
import ctypes, mmap, os, sys, time

CALL = bytes.fromhex("55 4889e5 ffd7 5d c3")  # push rbp; mov rbp, rsp; call rdi; pop rbp; ret
SPIN = bytes.fromhex("55 4889e5 48ffcf 75fb 5d c3")  # the same around: dec rdi; jnz
page = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
page[:64] = CALL.ljust(32) + SPIN.ljust(32)
start = ctypes.addressof(ctypes.c_char.from_buffer(page))
with open(f"/tmp/perf-{os.getpid()}.map", "w") as names:
    print(f"{start:x} 20 generated_call\\n{start + 32:x} 20 generated_spin", file=names)
print(os.getpid())
Callback = ctypes.CFUNCTYPE(None)
call = ctypes.CFUNCTYPE(None, Callback)(start)
spin = ctypes.CFUNCTYPE(None, ctypes.c_long)(start + 32)

def inner():
    end = time.process_time() + float(sys.argv[1])
    while time.process_time() < end:
        spin(10**7)

def outer():
    call(Callback(inner))

outer()
"""


@pytest.mark.x86
@pytest.mark.portable
def test_python_and_jit_code_call_each_other(box):
    (box.path / "mixed.py").write_text(SCRIPT)
    box.run("rm /tmp/perf-$($RECORD -- /usr/bin/python3 mixed.py $T).map")
    box.archive.profile().only("generated_spin").without("no-table").expect(
        r"^python3;_start;.*;<module> \(.*;outer \(.*;ffi_call.*;generated_call_\[j\];"
        r".*;inner \(.*;ffi_call.*;generated_spin_\[j\]",
        0.95,
    )
