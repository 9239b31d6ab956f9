"""CPython's frames, between the native ones."""

import re

import pytest
from machines import WORKLOADS
from profiles import hot_line
from pythons import VERSIONS, find_python

SCRIPT = WORKLOADS / "spinner.py"
INTERPRETER = r"(_PyEval_EvalFrameDefault[^;]*|\[(lib)?python[^;]*\])"


def frames(*names):
    return ";".join(rf"{re.escape(name)} \([^;]*:\d+\)_\[j\]" for name in names)


@pytest.fixture(params=VERSIONS)
def python(box, request):
    path = find_python(request.param)
    return lambda case: box.record(f"{path} {SCRIPT} {case} $T")


@pytest.mark.portable
def test_debians_stripped_python(box):
    profile = box.record(f"/usr/bin/python3 {SCRIPT} callback 2").only(";inner")
    profile.expect(
        f"^python3;_start;.*;Py_RunMain;.*{frames('<module>', '<lambda>', 'outer')}.*"
        f"{INTERPRETER};{frames('sort_key', 'inner')}",
        0.98,
    )


def test_function_file_and_line(box, python):
    python("plain").only(";inner").expect(
        f";Py_RunMain;.*;{INTERPRETER};{frames('<module>', '<lambda>', 'outer', 'inner')}", 0.98
    )
    top = box.archive.report("--sort", "srcline", "--match", "^inner ")["rows"]
    in_script = [row for row in top if row["file"] == str(SCRIPT)]
    assert in_script[0]["line"] == hot_line(SCRIPT)
    # A function is one row, whichever of its lines ran.
    assert box.archive.report("--callers", "inner")["rows"][0]["symbol"] == f"inner ({SCRIPT})"


def test_native_frames_lie_between_python_ones(python):
    native = r"(;[^;]*[^\]]|;\[[^;]*\]|;[^;]*_\[i\])+"
    python("callback").only(";inner").expect(
        f"{frames('outer', '<lambda>.<locals>.<lambda>')}{native};{frames('sort_key', 'inner')}",
        0.98,
    )


def test_generators_and_names_outside_ascii(python):
    python("generator").only(";inner").expect(f"outer .*{frames('Größe.generate', 'inner')}", 0.98)


def test_kernel_frames_below_python(python):
    python("system-call").only("getrandom").expect(rf"{frames('outer')}.*getrandom.*_\[k\]", 0.95)


def test_each_thread_has_its_own_frames(python):
    profile = python("threads").only(frames("inner"))
    profile.expect(f"{frames('Thread.run')}.*{frames('outer', 'inner')}", 0.98)
    profile.expect_none("in_threads")


def test_a_forked_child(python):
    python("fork").only(";inner").expect(frames("in_child", "outer", "inner"), 0.98)


def test_deep_recursion_keeps_the_leaf_end(python):
    python("deep").only(";inner").expect(
        rf"^[^;]*;\[incomplete:too-deep\];.*{frames('recurse', 'outer', 'inner')}", 0.98
    )


def test_a_code_object_at_a_reused_address_gets_its_own_name(python):
    profile = python("exec").only(";inner")
    profile.expect(frames("first", "outer"), 0.3)
    profile.expect(frames("later", "outer"), 0.3)
