"""CPython's frames, between the native ones."""

import re
import subprocess
from pathlib import Path

import pytest
from machines import WORKLOADS
from profiles import hot_line
from pythons import SOME_VERSIONS, VERSIONS, find_python
from runtimes import IS_THOROUGH, script_frames

SCRIPT = WORKLOADS / "spinner.py"
ROOT = "^[^;]*;[^;]*;__libc_start_main;"
NATIVE = r"[^;(]*"
INTERPRETER = r"(_PyEval_EvalFrameDefault[^;]*|\[(lib)?python[^;]*\])"


def frames(*names):
    """Before 3.11 each call is a native one too, and a function's name lacks what is around it."""
    patterns = (script_frames(name.rpartition(".")[2]) for name in names)
    outer = (f"({re.escape(name[: name.rfind('.') + 1])})?" for name in names)
    return f";({NATIVE};)*".join(map(str.__add__, outer, patterns))


@pytest.fixture(params=SOME_VERSIONS)
def python(box, request):
    path = find_python(request.param)

    def record(case, needs="sys", flags=""):
        if subprocess.run([path, "-c", f"import {needs}"], capture_output=True).returncode:
            pytest.skip(f"{path} has no {needs}")
        return box.record(f"{path} {flags} {SCRIPT} {case} $T")

    record.minor = int(request.param[2:].rstrip("t"))
    return record


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.every_variant
def test_a_chain_is_whole_and_named_in_each_release(box, report, version):
    command = f"{find_python(version)} {SCRIPT} chain {5 if IS_THOROUGH else 0.6}"
    profile = box.record(command).only(rf"{frames('outer')}|incomplete")
    chain = f"{ROOT}.*{frames('outer', 'sort_key', 'inner')}"
    if IS_THOROUGH:
        report(f"Python {version}: {profile.share(chain):.2%} of {profile.total}")
    profile.expect(chain, 0.98 if IS_THOROUGH else 0.9)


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
        f";Py_RunMain.*;{INTERPRETER};{frames('<module>', '<lambda>', 'outer', 'inner')}", 0.98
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


def test_a_constructor_is_called_by_its_caller(python):
    profile = python("constructor").only(";inner")
    profile.expect(rf"{frames('make')}(;[^(]*)?;{frames('Made.__init__', 'inner')}", 0.98)
    profile.expect_none("__init__ .*__init__ ")


def test_a_greenlet_s_stack_starts_at_its_entry(python):
    profile = python("greenlet", needs="greenlet").only(";inner")
    profile.expect(rf"^[^;]*;[^(]*{frames('in_greenlet.<locals>.task', 'inner')}", 0.98)
    assert profile.share("incomplete") < 0.02
    profile.expect_none(r"Py_RunMain|_PyEval_EvalFrameDefault;.*_PyEval_EvalFrameDefault;.*task")


def test_gevent_s_greenlets_are_whole(box):
    profile = box.record(f"/usr/bin/python3 {SCRIPT} gevent $T").only(";inner")
    profile.expect(rf"^python3;[^(]*{frames('in_gevent.<locals>.task', 'inner')}", 0.98)
    profile.expect_none("incomplete")


def test_asyncio_s_tasks_run_below_its_loop(python):
    python("asyncio").only(";inner").expect(
        rf"{ROOT}.*{frames('Handle._run')}.*"
        + frames("in_asyncio.<locals>.task", "in_asyncio.<locals>.step", "inner"),
        0.98,
    )


def test_the_trampolines_for_perf_change_nothing(box, python):
    if python.minor < 12:
        pytest.skip("-X perf came in 3.12")
    profile = python("chain", flags="-X perf").only(";inner")
    for pid in box.archive.rows("process", "pid"):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    profile.expect(f"{ROOT}.*{frames('outer', 'sort_key', 'inner')}", 0.98)
    profile.expect_none(r"py::|\[jit\]")


def test_code_in_a_subinterpreter_keeps_its_callers(python):
    if python.minor < 11:
        python("subinterpreter").only(";hosted").expect(r"^[^;]*;\[incomplete:interpreter\]", 1)
        return
    python("subinterpreter").only(";hosted").expect(
        rf"{ROOT}.*{frames('in_subinterpreter', 'outer')}.*{frames('<module>', 'hosted')}",
        0.98,
    )


def test_python_frames_stay_above_native_code_that_cannot_be_unwound(box, python):
    box.compile("spin_library.c", "-shared -DOPAQUE -fno-asynchronous-unwind-tables", "library.so")
    callers = frames("<module>", "in_library", "outer", "in_library.<locals>.<lambda>")
    python("library").only(";spin($|;)").expect(
        rf"^[^;]*;\[incomplete:no-cfi\];{callers};\[gap\];spin", 0.95
    )


@pytest.mark.x86
def test_an_interpreter_with_two_code_segments(box):
    box.prepare("""
        config=$(/usr/bin/python3.11-config --configdir)
        $CC $config/python.o $config/libpython3.11.a -lm -lz -lexpat -no-pie -o python \\
            -Wl,-E,--section-start=.text=0x4000000
        [ $(readelf -lW python | grep -c 'LOAD.* R E ') = 2 ]
    """)
    box.record(f"env PYTHONHOME=/usr ./python {SCRIPT} plain $T").only(INTERPRETER).expect(
        frames("outer", "inner"), 0.7
    )


def test_an_interpreter_whose_frames_cannot_be_read_is_marked(box):
    box.compile("spin_library.c", "-Dspin=_PyEval_EvalFrameDefault -DWITH_MAIN", "impostor")
    box.record("./impostor").only("_PyEval").expect(
        r"^impostor;\[incomplete:interpreter\];_start;", 1
    )
    warning = r"PID \d+: flamelog cannot read the stacks of Python 3.6. It reads Python 3.8 and"
    assert re.search(warning, box.archive.read("report").stderr)


def test_preforked_workers_share_their_functions(box):
    """The recorder is stopped as on a loaded host, so that all that BPF sends must fit the ring."""
    box.run(f"""
        mkfifo go
        start -- /usr/bin/python3 -c 'import runpy, sys
open("go").close()
sys.argv = ["", "workers", "0.05"]
runpy.run_path("{SCRIPT}")
open("go").close()'
        kill -STOP $recorder
        : >go
        sleep 0.5
        : >go
        kill -CONT $recorder
        wait $recorder
    """)
    assert not any(box.archive.report("--limit=1")["quality"]["lost"].values())
    box.archive.profile().only(";inner").expect(r"(;step\d+ [^;]*){50};inner", 0.98, 30)


def test_python_frames_are_placed_above_a_new_library(box):
    box.compile("spin_library.c", "-shared", "library.so")
    profile = box.record(f"/usr/bin/python3 {SCRIPT} library 0.1", "-F 499").only(";spin($|;)")
    profile.expect(rf"^python3;_start;.*{frames('in_library', 'outer')}.*;ffi_call;.*spin", 1)
