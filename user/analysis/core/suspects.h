/*
 * Chooses the function to name for a change between two sets of stacks: the deepest one with a name
 * that holds most of the growth, and one of the application's own if there is one.
 */
#pragma once

#include "model/profile.h"

/* Every stack starts in one of these, so they tell less than an address does. */
#define ROOT_FUNCTIONS                                                              \
	"_start __libc_start_* start_thread clone clone3 __clone* runtime.goexit* " \
	"thread_native_entry Thread::call_run"

/* How much a person can do about a frame, from the least to the most. */
enum code_role {
	CODE_NAMELESS, /* an address or a marker, or an inlined call, whose name may come and go */
	CODE_KERNEL,
	CODE_PLUMBING, /* the C library, the start of every program, and an interpreter's loop */
	CODE_LIBRARY,
	CODE_OWN,
	CODE_OWN_ANONYMOUS, /* A script's function that is known only by its place. */
	CODE_OWN_SCRIPT,
};

enum code_role code_role_of(const struct profile *profile, uint32_t frame);

struct suspect {
	double before, after; /* These include its callees. */
	double depth_sum, depth_weight;
	enum code_role role;
	uint64_t last_stack;
};

/* A zeroed one is empty. The caller numbers the functions. */
struct suspects {
	VEC(struct suspect) functions;
	struct suspect all, stack;
};

/* Add each stack with its two weights, and then its frames from the root on. */
void suspects_add_stack(struct suspects *suspects, double before, double after, bool is_whole);
void suspects_add_frame(struct suspects *suspects, uint32_t function, enum code_role role,
			size_t depth);

/* The most that any function, or the whole, has grown. */
double suspects_growth(const struct suspects *suspects);

/* The most that any function's share of the whole has grown, or with `is_loss` has shrunk. */
double suspects_shift(const struct suspects *suspects, bool is_loss);

/* Returns a function's number, or DICT_MISSING if no function with a name holds the growth. */
uint32_t suspects_choose(const struct suspects *suspects);

/*
 * The choice may be a library's function or a loop that was always there, as when a pool does most
 * of the work. Then this returns the application's heaviest new function, if it has a large part.
 */
uint32_t suspects_choose_own_part(const struct suspects *suspects, uint32_t chosen);

/*
 * Returns the chosen function's callers that hold most of the growth too, from where they leave
 * the usual work. The deepest function is often a helper, and these tell what it was for.
 */
u32_vec suspects_callers_of(const struct suspects *suspects, uint32_t chosen);
