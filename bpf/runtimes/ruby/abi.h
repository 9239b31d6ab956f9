/* The types that Ruby's BPF program and the recorder both use. */
#pragma once

#include "bpf/abi/script_code.h"

/* The offsets that differ between releases. The runtime's state is its table of symbols. */
struct ruby_layout {
	__u8 release; /* such as 31 */
	__u8 thread_context, frame_size;
	__u8 body_lines; /* followed by their positions, their count and their index */
	__u8 class_path, class_attached; /* 0 if they are instance variables */
	__u8 singleton_bit;
	__u8 last_operator; /* IDs up to this are their own serial numbers */
};

_Static_assert(sizeof(struct ruby_layout) <= RUNTIME_DATA_SIZE, "it is the runtime's data");

enum ruby_form {
	RUBY_INSTANCE_METHOD,
	RUBY_SINGLETON_METHOD,
};

#define RUBY_LINE_ENTRY_SIZE 12
