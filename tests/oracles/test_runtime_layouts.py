"""The offsets into each interpreter's structures are those of that release's own headers."""

import re
import struct
import subprocess
from pathlib import Path

import pytest
from inspection import INSPECT, output
from machines import PROJECT
from pythons import VERSIONS, find_python
from runtimes import path_of, releases

FRAME = "_PyInterpreterFrame"
ALWAYS = {
    "runtime_interpreters": "_PyRuntimeState, interpreters.head",
    "interpreter_next": "PyInterpreterState, next",
    "thread_next": "PyThreadState, next",
    "thread_id": "PyThreadState, thread_id",
    "code_first_line": "PyCodeObject, co_firstlineno",
    "code_file": "PyCodeObject, co_filename",
}
# The first and the last minor version that each holds for.
PYTHON_FIELDS = [
    (8, 10, "interpreter_threads", "PyInterpreterState, tstate_head"),
    (8, 10, "thread_frame", "PyThreadState, frame"),
    (8, 10, "frame_previous", "PyFrameObject, f_back"),
    (8, 10, "frame_code", "PyFrameObject, f_code"),
    (8, 10, "frame_instruction", "PyFrameObject, f_lasti"),
    (8, 9, "frame_owner", "PyFrameObject, f_executing"),
    (10, 10, "frame_owner", "PyFrameObject, f_state"),
    (8, 10, "code_name", "PyCodeObject, co_name"),
    (8, 9, "code_lines", "PyCodeObject, co_lnotab"),
    (10, 99, "code_lines", "PyCodeObject, co_linetable"),
    (11, 99, "interpreter_threads", "PyInterpreterState, threads.head"),
    (11, 99, "frame_previous", f"{FRAME}, previous"),
    (11, 99, "frame_owner", f"{FRAME}, owner"),
    (11, 99, "code_name", "PyCodeObject, co_qualname"),
    (11, 99, "code_beginning", "PyCodeObject, _co_firsttraceable"),
    (11, 99, "code_bytecode", "PyCodeObject, co_code_adaptive"),
    (11, 12, "thread_cframe", "PyThreadState, cframe"),
    (11, 12, "cframe_frame", "_PyCFrame, current_frame"),
    (11, 12, "frame_code", f"{FRAME}, f_code"),
    (11, 12, "frame_instruction", f"{FRAME}, prev_instr"),
    (11, 11, "cframe_previous", "_PyCFrame, previous"),
    (11, 11, "frame_is_entry", f"{FRAME}, is_entry"),
    (12, 99, "code_version", "PyCodeObject, co_version"),
    (13, 99, "thread_frame", "PyThreadState, current_frame"),
    (13, 99, "frame_code", f"{FRAME}, f_executable"),
    (13, 99, "frame_instruction", f"{FRAME}, instr_ptr"),
]


def our_layout(runtime, binary):
    """The data that BPF gets, by the names in the runtime's abi.h."""
    header = (PROJECT / f"bpf/runtimes/{runtime}/abi.h").read_text()
    body = re.search(rf"struct {runtime}_layout \{{(.*?)\}};", header, re.S)[1]
    fields = [
        (name.strip(), {"u8": "B", "u16": "H", "s64": "q"}[kind])
        for kind, names in re.findall(r"__(\w+) ([\w,\s]+);", body)
        for name in names.split(",")
    ]
    data = subprocess.check_output([INSPECT, "--runtime", binary])
    values = struct.unpack_from("".join(kind for _, kind in fields), data)
    return {name: value for (name, _), value in zip(fields, values, strict=True)}


def check(headers, flags, ours, theirs):
    source = "".join(f"#include <{header}>\n" for header in ["stddef.h", *headers])
    source += "".join(f'_Static_assert({theirs[n]} == {ours[n]}, "{n}");\n' for n in theirs)
    compiler = ["gcc", "-fsyntax-only", "-w", "-D_GNU_SOURCE", *flags, "-xc", "-"]
    result = subprocess.run(compiler, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def file_with(program, library):
    """The library that the program is linked with, or else the program."""
    found = re.search(rf"{library}\S* => (\S+)", output("ldd", program))
    return found[1] if found else program


@pytest.mark.parametrize("version", VERSIONS)
def test_python(version):
    python, minor = find_python(version), int(version[2:].rstrip("t"))
    include = output(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))").strip()
    fields = ALWAYS | {name: at for low, high, name, at in PYTHON_FIELDS if low <= minor <= high}
    if version.endswith("t") and minor >= 14:
        fields |= {"frame_copy": f"{FRAME}, tlbc_index", "code_copies": "PyCodeObject, co_tlbc"}
    ours = our_layout("python", file_with(python, "libpython"))
    theirs = dict.fromkeys(ours.keys() - {"lines", "text_kind_bit"}, 0)
    theirs |= {name: f"offsetof({field})" for name, field in fields.items()}
    theirs |= {
        "object_size": "sizeof(PyObject)",
        "ascii_data": "sizeof(PyASCIIObject)",
        "compact_data": "sizeof(PyCompactUnicodeObject)",
    }
    internal = [
        f"internal/pycore_{name}.h" for name in ("pystate", "interp", "frame", "interpframe")
    ]
    headers = ["Python.h", "frameobject.h", *(h for h in internal if Path(include, h).exists())]
    check(headers, ["-DPy_BUILD_CORE", f"-I{include}", f"-I{include}/internal"], ours, theirs)


@pytest.mark.parametrize("release", releases("php"))
def test_php(release):
    php = path_of("php", release)
    include = next(php.parents[1].glob("include/php/**/Zend/zend.h"), None)
    if not include:
        pytest.skip(f"{php} has no headers; Debian's are in php-dev")
    flags = [f"-I{include.parents[1] / folder}" for folder in (".", "main", "Zend", "TSRM")]
    fields = {
        "current_frame": "zend_executor_globals, current_execute_data",
        "function_size": "zend_op_array, last",
        "function_instructions": "zend_op_array, opcodes",
        "function_file": "zend_op_array, filename",
    }
    theirs = {name: f"offsetof({field})" for name, field in fields.items()}
    check(["php.h"], flags, our_layout("php", php), theirs)
