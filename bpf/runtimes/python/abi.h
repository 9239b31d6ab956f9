/* The types that Python's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/sampler.h"

/* Offsets into CPython's structures. A layout has 0 where its version lacks a field. */
struct python_layout {
	__u16 runtime_interpreters, interpreter_next, interpreter_threads;
	__u8 thread_next, thread_id, thread_cframe, thread_frame;
	__u8 cframe_frame, cframe_previous;
	__u8 frame_code, frame_previous, frame_instruction, frame_is_entry, frame_owner;
	__u8 code_first_line, code_version, code_file, code_name, code_lines, code_bytecode;
	__u8 code_beginning;
	__u8 ascii_data, compact_data;
};

_Static_assert(sizeof(struct python_layout) <= RUNTIME_DATA_SIZE, "it is the runtime's data");

#define PYTHON_TEXT_SIZE 512
#define PYTHON_LINES_SIZE 16384
#define PYTHON_CODE_UNIT 2

struct python_text {
	__u16 size, character_size;
};

/* Names a code object. BPF sends it once for each function that it sees. */
struct python_code_event {
	struct event_header header;
	struct python_text name, file;
	__s32 first_line;
	__u32 unused;
	__u8 data[2 * PYTHON_TEXT_SIZE + PYTHON_LINES_SIZE]; /* the name, the file, the lines */
};
