"""The stack of a stopped process agrees with eu-stack's, frame by frame.

A stopped process uses no CPU. So one that waits for input is stopped and continued
in a loop: the samples land in the kernel's signal code, under the same user stack.
"""

import os
import re
import subprocess

import pytest
from machines import debug_file_of

pytestmark = pytest.mark.x86

PROGRAMS = {
    "bash": "bash -c 'f() { if (($1)); then f $(($1 - 1)); else read -r; fi; }; f 8'",
    "python": "/usr/bin/python3 -c 'sorted([1], key=lambda _: open(0).read())'",
    "cc1": "$(gcc -print-prog-name=cc1) -quiet -o /dev/null",
    "openssl": "openssl dgst -sha256",
    "sed": "sed -n p",
}


def function_starts(path):
    """Maps each symbol to its addresses, with those in a separate debug file."""
    files = [path, *filter(os.path.exists, [debug_file_of(path)])]
    listing = subprocess.check_output(
        ["readelf", "-sW", *files], text=True, stderr=subprocess.DEVNULL
    )
    listing = subprocess.check_output(["c++filt", "-p"], input=listing, text=True)
    starts = {}
    for address, name in re.findall(r": (\w+) +\w+ I?FUNC +\w+ +\w+ +\d+ ([^@\s]+)", listing):
        starts.setdefault(name, set()).add(int(address, 16))
    return starts


def unwind_ranges(path):
    listing = subprocess.check_output(
        ["readelf", "--debug-dump=frames,no-follow-links", path], text=True
    )
    return [
        (int(start, 16), int(end, 16)) for start, end in re.findall(r"pc=(\w+)\.\.(\w+)", listing)
    ]


def their_frames(text):
    """(file, start of the function) from the root to the leaf, by binutils' unwind ranges."""
    frames, ranges = [], {}
    for address, path, base, offset in re.findall(
        r"#\d+ +0x(\w+) .*- (/\S+)\n.*@0x(\w+)\+0x(\w+)", text
    ):
        if path not in ranges:
            ranges[path] = unwind_ranges(path)
        is_fixed = int(base, 16) < 1 << 32
        inside = int(address, 16) - 1 if is_fixed else int(offset, 16) - (not frames)
        frames.append((path, next(start for start, end in ranges[path] if start <= inside < end)))
    return frames[::-1]


@pytest.mark.parametrize(
    "program",
    [
        pytest.param(name, marks=[pytest.mark.long] * (name not in ("python", "sed")))
        for name in PROGRAMS
    ],
)
def test_agrees_with_eu_stack(box, program):
    box.run(
        f"""
        mkfifo input; exec 3<>input
        {PROGRAMS[program]} <input >/dev/null & target=$!
        sleep $T
        start --pid $target -F 4999
        /usr/bin/python3 -c "import os, random, signal, time
for sent in [signal.SIGSTOP, signal.SIGCONT] * 8000:
    os.kill($target, sent)
    # A sleep would end on the sampling timer's interrupt, and keep in step with it.
    end = time.monotonic() + random.uniform(0, 0.0002)
    while time.monotonic() < end:
        pass"
        kill -STOP $target
        eu-stack -bmr -p $target >eu-stack
        kill $recorder; wait $recorder
        kill -9 $target
        """
    )
    theirs = their_frames((box.path / "eu-stack").read_text())
    starts = {path: function_starts(path) for path, _ in theirs}
    ours = box.archive.profile().only(r"do_signal_stop_\[k\]").user_part()
    (names,) = {
        tuple(name for name in line.split(";")[1:] if not name.endswith(("_[i]", "_[j]")))
        for line in ours.lines
    }

    assert len(names) == len(theirs) > 5
    for name, (path, start) in zip(names, theirs, strict=True):
        assert name == f"[{path.rpartition('/')[2]}+{start:#x}]" or start in starts[path][name]
