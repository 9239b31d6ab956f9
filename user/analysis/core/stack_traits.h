/*
 * Works out from a stack's function names what it was doing: how it entered the kernel, which of
 * the program's functions it ran for, and whether it was spinning for a lock.
 */
#pragma once

#include "analysis/core/functions.h"
#include "model/names/spin_functions.h"

/* The names are numbers for stack_trait_name(). They are 0, meaning "", where there is none. */
struct stack_traits {
	enum spin_kind spin;
	uint32_t lock_caller; /* The function that asked for the lock. */
	uint32_t entry;	      /* The way into the kernel, such as "flock()" or "page fault". */
	uint32_t user_code;   /* The innermost user function outside the C library. */
	/*
	 * The innermost function that is not inlined. Inlined frames appear only once debug
	 * information is loaded, so they would make one function look like two.
	 */
	uint32_t leaf;
	/*
	 * The depth of the first kernel frame of the sampled work, or the stack's depth if there is
	 * none. In an interrupt, the work starts at the interrupt.
	 */
	uint32_t kernel_from;
	/* Of a wait: the depth of the function that asked for it, which is then `user_code`. Else
	 * 0. */
	uint32_t waits_at;
	bool is_known;
};

/* Caches the traits of one profile's stacks. A zeroed classifier is ready for use. */
struct stack_classifier {
	struct function_table functions;
	u32_vec roles;
	VEC(struct stack_traits) stacks;
};

/* Returns the traits of the stack with that number. */
struct stack_traits stack_traits_of(struct stack_classifier *classifier,
				    const struct profile *profile, uint32_t stack);
void stack_classifier_free(struct stack_classifier *classifier);

/* Returns the text of a name. It is valid until the next stack is classified. */
static inline const char *stack_trait_name(const struct stack_classifier *classifier, uint32_t name)
{
	return function_string(&classifier->functions, name);
}

/* Returns false for futex calls and time with interrupts off, which need not be spinning. */
static inline bool spin_kind_is_spinning(enum spin_kind kind)
{
	return kind != SPIN_NONE && kind <= SPIN_USER;
}
