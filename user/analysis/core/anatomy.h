/* What a stack's names say that it was doing: how it entered the kernel, and whether it spun. */
#pragma once

#include "analysis/core/functions.h"
#include "model/spin_functions.h"

/* The names are strings of the anatomist's, and 0 where the stack has none. */
struct anatomy {
	enum spin_kind spin;
	uint32_t wanter;    /* the function that asked for the lock */
	uint32_t entry;	    /* "flock()", "page fault", "softirq" */
	uint32_t user_code; /* the innermost function outside the C library */
	uint32_t leaf;	    /* never an inlined call, since those appear only after a while */
	/* The depth of the first kernel frame of the work that was sampled. An interrupt's work
	 * starts at the interrupt. It is the stack's depth if there is none. */
	uint32_t kernel_from;
	bool is_known;
};

/* All zeroes is a new one. It serves one profile. */
struct anatomist {
	struct function_table functions;
	u32_vec roles;
	VEC(struct anatomy) stacks;
};

struct anatomy anatomy_of(struct anatomist *anatomist, const struct profile *profile,
			  uint32_t stack);
void anatomist_free(struct anatomist *anatomist);

static inline const char *anatomy_name(const struct anatomist *anatomist, uint32_t name)
{
	return function_string(&anatomist->functions, name);
}

static inline bool spin_kind_is_spinning(enum spin_kind kind)
{
	return kind != SPIN_NONE && kind <= SPIN_USER;
}
