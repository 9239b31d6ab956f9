/*
 * For runtimes whose names are too hard to reach from an interrupt, such as HotSpot and V8. BPF
 * only tells one position in their code from another, and calls that a place. It asks once what
 * each place is called, and the reader in user/record/reader looks it up in the process's memory.
 */
#pragma once

#include "bpf/abi/sampler.h"

#define MAX_RUNTIME_PROCESSES 1024
#define PROCESS_DATA_WORDS 32
#define QUESTION_WORDS 6

/* What the recorder tells BPF of a process in which it has found such a runtime. */
struct runtime_process {
	__u64 code_start, code_size; /* JIT code elsewhere is not this runtime's */
	__u64 runtime;
	__u64 data[PROCESS_DATA_WORDS]; /* as the runtime's abi.h says */
};

/* The header's key is the place's. */
struct place_event {
	struct event_header header;
	__u64 process;
	__u64 question[QUESTION_WORDS]; /* as the runtime's abi.h says */
};
