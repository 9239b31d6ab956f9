/* What a stack's names say that it was doing: how it entered the kernel, and whether it spun. */
#pragma once

#include "analysis/core/functions.h"
#include "model/spin_functions.h"

/* The names are strings of the anatomist's, and 0 where the stack has none. */
struct stack_traits {
	enum spin_kind spin;
	uint32_t lock_caller; /* the function that asked for the lock */
	uint32_t entry;	      /* "flock()", "page fault", "softirq" */
	uint32_t user_code;   /* the innermost function outside the C library */
	uint32_t leaf;	      /* never an inlined call, since those appear only after a while */
	/* The depth of the first kernel frame of the work that was sampled. An interrupt's work
	 * starts at the interrupt. It is the stack's depth if there is none. */
	uint32_t kernel_from;
	bool is_known;
};

/* All zeroes is a new one. It serves one profile. */
struct stack_classifier {
	struct function_table functions;
	u32_vec roles;
	VEC(struct stack_traits) stacks;
};

struct stack_traits stack_traits_of(struct stack_classifier *classifier,
				    const struct profile *profile, uint32_t stack);
void stack_classifier_free(struct stack_classifier *classifier);

static inline const char *stack_trait_name(const struct stack_classifier *classifier, uint32_t name)
{
	return function_string(&classifier->functions, name);
}

static inline bool spin_kind_is_spinning(enum spin_kind kind)
{
	return kind != SPIN_NONE && kind <= SPIN_USER;
}
