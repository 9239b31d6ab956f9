"""Follows docs/tutorial.md, with its commands as they stand in the page."""

import re

import pytest
from machines import PROJECT

# The page's prose rests on these. Each is in the output that the page shows for the command that
# starts so, and must be in that of a new run.
FACTS = {
    "sudo flamelog doctor": [r"This host can record"],
    "sudo flamelog record": [r"recording command shop at 99 Hz into flamelog\.data", r" 0 lost"],
    "cat shop.log": [r"ALERT uploads are slow"],
    "flamelog timeline": [r"# total, in cores; a column is 1s", r" kernel "],
    "flamelog explain --limit": [
        r"1\. Page-fault and mmap storm",
        r"process +shop ",
        r"through +page fault",
        r"user code +resize_image",
        r"usual fix +Reuse buffers",
    ],
    "flamelog diff": [r"\+0\.\d+ .* shop +\[\.\] resize_image"],
    "flamelog report": [r"shop\.c:47 +\[\.\] resize_image"],
    "sed": [r"mmap\(NULL, .*\n\s+pixels\[at\] = 1;\n\s+munmap\("],
    "flamelog flame": [r"wrote shop\.svg"],
    "flamelog bundle": [r"wrote ticket\.flamelog"],
    "flamelog explain --dir": [r"1\. Page-fault and mmap storm"],
}

# The tests already run as root. The installed files and the home folder go into the test's folder.
# The incident needs most of a CPU, so on a busy machine the shell takes a higher priority.
SHELL = f"""
    renice -n -15 $$
    [ ! -e /proc/$$/autogroup ] || echo -15 >/proc/$$/autogroup
    sudo() {{ "$@"; }}
    export HOME=$PWD DESTDIR=$PWD/root PATH=$PWD/root/usr/local/bin:$PATH MAKEFLAGS=
    cd {PROJECT}
"""


def steps_in_page():
    """Returns each command, with the output that the page shows for it."""
    page = (PROJECT / "docs/tutorial.md").read_text()
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert {language for language, _ in blocks} == {"console"}
    text = "".join(block for _, block in blocks)
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


def test_the_tutorial_leads_to_the_cause(box):
    if box.machine.is_guest:
        pytest.skip("the tutorial builds and records on one machine, and this host cannot record")
    steps = steps_in_page()
    lines = [f"{{ {command}; }} >~/output-{i} 2>&1" for i, (command, _) in enumerate(steps)]
    script = "\n".join(f"{line} || {{ tail ~/output-* >&2; exit 1; }}" for line in lines)
    box.run(SHELL + script, timeout=300)

    unchecked = dict(FACTS)
    for i, (command, shown) in enumerate(steps):
        if not shown:
            continue
        start = next(start for start in unchecked if command.startswith(start))
        printed = (box.path / f"output-{i}").read_text()
        for fact in unchecked.pop(start):
            assert re.search(fact, shown), f"the page's output of `{command}`"
            assert re.search(fact, printed), f"$ {command}\n{printed}"
    assert not unchecked
