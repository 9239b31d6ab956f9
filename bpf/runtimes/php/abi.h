/* The types that PHP's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/script_code.h"

/* The runtime's state is executor_globals, or in a build with threads, the offset of each one's. */
struct php_layout {
	/* From the state to an address in the interpreter's loop, in whose frame JIT code runs. */
	__s64 loop_body;
	__u16 current_frame;
	__u8 function_size,
		function_instructions; /* the number of instructions, and their address */
	__u8 function_file;	       /* followed by the first line */
	__u8 has_threads;
};

_Static_assert(sizeof(struct php_layout) <= RUNTIME_DATA_SIZE, "it is the runtime's data");

enum php_form {
	PHP_FUNCTION,
	PHP_CLOSURE,
};
