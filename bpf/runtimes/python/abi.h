/* The types that Python's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/script_code.h"

/* Offsets into CPython's structures. A layout has 0 where its version lacks a field. */
struct python_layout {
	__u16 runtime_interpreters, interpreter_next, interpreter_threads;
	__u8 thread_next, thread_id, thread_cframe, thread_frame;
	__u8 cframe_frame, cframe_previous;
	__u8 frame_code, frame_previous, frame_instruction, frame_is_entry, frame_owner;
	__u8 frame_copy; /* without the GIL, the number of the thread's copy of the bytecode */
	__u8 code_first_line, code_version, code_file, code_name, code_lines, code_bytecode;
	__u8 code_beginning, code_copies;
	__u8 object_size, ascii_data, compact_data;
	__u8 text_kind_bit; /* in a string's flags */
	__u8 lines;	    /* enum python_lines */
};

_Static_assert(sizeof(struct python_layout) <= RUNTIME_DATA_SIZE, "it is the runtime's data");

/* The kinds of line table. With the first two, each frame has its own call of the interpreter. */
enum python_lines {
	PYTHON_LINES_3_8,
	PYTHON_LINES_3_10,
	PYTHON_LINES_3_11,
};

/* A function's form is the kind of its line table, and the bytes in a character of each text. */
#define PYTHON_FORM(lines, name_width, file_width) ((lines) | (name_width) << 2 | (file_width) << 5)

#define PYTHON_CODE_UNIT 2
