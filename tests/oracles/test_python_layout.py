"""The offsets into CPython's structures are those of each release's own headers."""

import subprocess

import pytest
from inspection import INSPECT, output
from pythons import VERSIONS, find_python

FIELDS = {
    "runtime_interpreters": "_PyRuntimeState, interpreters.head",
    "interpreter_next": "PyInterpreterState, next",
    "interpreter_threads": "PyInterpreterState, threads.head",
    "thread_next": "PyThreadState, next",
    "thread_id": "PyThreadState, thread_id",
    "frame_previous": "_PyInterpreterFrame, previous",
    "frame_owner": "_PyInterpreterFrame, owner",
    "code_first_line": "PyCodeObject, co_firstlineno",
    "code_file": "PyCodeObject, co_filename",
    "code_name": "PyCodeObject, co_qualname",
    "code_lines": "PyCodeObject, co_linetable",
    "code_beginning": "PyCodeObject, _co_firsttraceable",
    "code_bytecode": "PyCodeObject, co_code_adaptive",
}
BEFORE_3_13 = {
    "thread_cframe": "PyThreadState, cframe",
    "cframe_frame": "_PyCFrame, current_frame",
    "frame_code": "_PyInterpreterFrame, f_code",
    "frame_instruction": "_PyInterpreterFrame, prev_instr",
}
BY_VERSION = {
    "3.11": {
        **BEFORE_3_13,
        "cframe_previous": "_PyCFrame, previous",
        "frame_is_entry": "_PyInterpreterFrame, is_entry",
    },
    "3.12": {**BEFORE_3_13, "code_version": "PyCodeObject, co_version"},
    "3.13": {
        "code_version": "PyCodeObject, co_version",
        "thread_frame": "PyThreadState, current_frame",
        "frame_code": "_PyInterpreterFrame, f_executable",
        "frame_instruction": "_PyInterpreterFrame, instr_ptr",
    },
}


@pytest.mark.parametrize("version", VERSIONS)
def test_offsets_agree_with_the_headers(version):
    question = "import sys, sysconfig; print(sys.hexversion, sysconfig.get_path('include'))"
    hexversion, include = output(find_python(version), "-c", question).split()
    values = {name: f"offsetof({field})" for name, field in (FIELDS | BY_VERSION[version]).items()}
    values |= {
        "ascii_data": "sizeof(PyASCIIObject)",
        "compact_data": "sizeof(PyCompactUnicodeObject)",
    }

    source = "#include <Python.h>\n#include <internal/pycore_runtime.h>\n"
    source += "#include <internal/pycore_frame.h>\n"
    for line in output(INSPECT, "--python", hexversion).splitlines():
        name, ours = line.split()
        source += f'_Static_assert({values.get(name, 0)} == {ours}, "{name}");\n'
    compiler = ["gcc", "-fsyntax-only", "-DPy_BUILD_CORE", f"-I{include}", "-xc", "-"]
    result = subprocess.run(compiler, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
