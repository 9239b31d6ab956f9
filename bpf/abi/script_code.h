/*
 * The functions of interpreters. BPF copies their names itself, so a script may end at any moment.
 * A function's key is a hash of what names it. All workers of a server, and all runs of a script,
 * thus share one object for each.
 */
#pragma once

#include "bpf/abi/sampler.h"

#define SCRIPT_TEXT_SIZE 512ULL
#define SCRIPT_LINES_SIZE 16384ULL

/* The parts of an event's data, in order. Any but the name may be empty. */
enum script_part {
	SCRIPT_OWNER, /* a class or a package */
	SCRIPT_NAME,
	SCRIPT_FILE,
	SCRIPT_LINE_INDEX, /* these two are the runtime's own tables of lines */
	SCRIPT_LINES,
	SCRIPT_PART_COUNT,
};

#define SCRIPT_DATA_SIZE (SCRIPT_LINES * SCRIPT_TEXT_SIZE + SCRIPT_LINES_SIZE)

struct script_code_event {
	struct event_header header;
	__u16 sizes[SCRIPT_PART_COUNT];
	__u8 runtime;
	__u8 form; /* as the runtime's abi.h says */
	__s32 first_line;
	__u8 data[SCRIPT_DATA_SIZE];
};

/*
 * Most interpreters do not record where in the native stack their frames belong. These frames then
 * follow the native ones, after a frame of OBJECT_SCRIPT whose offset is the runtime's number. The
 * recorder pairs the calls of the interpreter with the native frames of its loop, from the root on.
 */

/* In a frame's offset: native code called the interpreter's loop to run this frame. */
#define SCRIPT_ENTERS_LOOP (1ULL << 63)
/* In the offset of OBJECT_SCRIPT: the native stack was cut at a ROLE_SWITCHES_STACKS file. */
#define SCRIPT_IN_COROUTINE (1ULL << 32)
