"""The check of the layers in `make lint` fails on each thing that it is there to refuse."""

import subprocess
import sys

import pytest
from machines import PROJECT

SOUND_TREE = {
    "layers.txt": "# Lowest first.\nuser/base  text\nuser/record/{runtimes/*,loop}\nuser/cli\n",
    "user/base/text.h": "",
    "user/base/text.c": '#include "base/text.h"\n',
    "user/base/log.h": '#include "text.h"\n',
    "user/record/runtimes/java/java.h": '#include "base/log.h"\n',
    "user/record/runtimes/ruby/ruby.h": "",
    "user/record/loop/loop.h": '#include "record/runtimes/java/java.h"\n',
    "user/cli/main.h": '#include <stdio.h>\n#include "user/record/loop/loop.h"\n',
}


def problems_with(root, changes):
    for name, text in {**SOUND_TREE, **changes}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, PROJECT / "tests/check_layers.py", root]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == bool(result.stderr)
    return result.stderr.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert problems_with(tmp_path, {}) == []


@pytest.mark.parametrize(
    "source, line, header",
    [
        ("user/base/text.c", '#include "cli/main.h"', "user/cli/main.h"),
        ("user/base/text.c", '#  include "../cli/main.h" /* "why" */', "user/cli/main.h"),
        (
            "user/record/runtimes/ruby/ruby.h",
            '#include "record/loop/loop.h"',
            "user/record/loop/loop.h",
        ),
        (
            "user/record/runtimes/ruby/ruby.h",
            '#include "../java/java.h"',
            "user/record/runtimes/java/java.h",
        ),
        ("user/cli/main.h", '#include "tests/unit.h"', "tests/unit.h"),
    ],
)
def test_an_include_that_does_not_point_down(tmp_path, source, line, header):
    assert problems_with(tmp_path, {source: line, "tests/unit.h": ""}) == [
        f"{source} includes {header}, which is not of a lower layer"
    ]


def test_a_cycle_through_a_c_file(tmp_path):
    (problem,) = problems_with(tmp_path, {"user/base/text.c": '#include "base/log.h"'})
    start, _, modules = problem.partition(": ")
    assert start == "these include each other"
    assert sorted(modules.split(", ")) == ["user/base/log", "user/base/text"]


@pytest.mark.parametrize(
    "name", ["user/record/runtimes/perl/{}.c", "user/web/{}.js", "tests/cli/{}.py"]
)
def test_a_crowded_folder(tmp_path, name):
    files = {name.format(number): "" for number in range(32)}
    assert problems_with(tmp_path, files) == []
    assert problems_with(tmp_path, {name.format(32): ""}) == [
        f"{name.rpartition('/')[0]} holds 33 files, and the limit is 32"
    ]


def test_a_folder_that_is_not_in_the_table(tmp_path):
    assert problems_with(tmp_path, {"user/new/new.c": ""}) == ["user/new is not in layers.txt"]
