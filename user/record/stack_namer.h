/* Turns a sample's frames into a profile's stack. It remembers each address for one profile. */
#pragma once

#include "record/kernel_names.h"

struct named_address {
	uint32_t first_frame, frame_count; /* in the namer's frames */
	struct site site;
	bool is_interpreted, hides_callers;
};

struct stack_namer {
	const struct objects *objects;
	const struct kernel_names *kernel;
	struct profile *profile;
	struct summary *summary;

	struct dict addresses;
	VEC(struct named_address) named;
	u32_vec frames, stack;
};

struct named_stack {
	uint32_t stack, site;
	bool is_cut;
};

/* False if the sample's stack is not known. */
bool stack_namer_name(struct stack_namer *namer, const struct sample_key *sample,
		      struct named_stack *named);
void stack_namer_free(struct stack_namer *namer);
