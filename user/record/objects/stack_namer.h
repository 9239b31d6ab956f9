/* Turns a sample's frames into a profile's stack. It remembers each address for one profile. */
#pragma once

#include "bpf/abi/locks.h"
#include "record/objects/kernel_names.h"
#include "record/objects/objects.h"

struct named_address {
	uint32_t first_frame, frame_count; /* in the namer's frames */
	struct site site;
	uint64_t checked_in, renamed_at; /* a batch, and what its object said then */
	const char *advice;
	uint8_t loop_runtime;
	bool is_interpreted, is_loop_body, hides_callers, depends_on_time, has_gap, lends_line;
	bool is_in_loaded_code, enters_interrupt, is_tracing_glue; /* of the kernel */
};

struct stack_namer {
	const struct objects *objects;
	const struct kernel_names *kernel;
	struct profile *profile;
	struct metadata *metadata;
	bool is_tracepoint;
	uint64_t batch;

	struct dict addresses;
	VEC(struct named_address) named;
	u32_vec frames, stack;
	uint64_t program, program_file; /* of the last sample */
};

struct named_stack {
	uint32_t stack, site;
	bool is_cut;
};

/* Adds the sample's stack to the profile, and fills in `named`. False if the stack is not known. */
bool stack_namer_name(struct stack_namer *namer, const struct sample_key *sample,
		      struct named_stack *named);

/* Makes the stack `[unsampled]`, for the counts of a thread that no sample took. */
struct named_stack stack_namer_name_remainder(struct stack_namer *namer,
					      const struct sample_key *remainder);

/* A traced wait has kernel frames only, and the lock as its leaf. */
uint32_t stack_namer_name_wait(struct stack_namer *namer, const struct sample_key *waiter,
			       const struct lock_stack *stack, bool has_user_stack,
			       const char *lock);

/* The module of the program that the sample's process runs. */
uint32_t stack_namer_program(struct stack_namer *namer, const struct sample_key *sample);

void stack_namer_free(struct stack_namer *namer);
