/*
 * Collects the addresses at which one function's samples landed, for `annotate` and `top`. Call
 * hot_code_init(), pass the observer to totals_compute(), and then call hot_code_finish().
 */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

struct hot_address {
	uint64_t address;
	struct amount amount;
	const char *file; /* The recorded source file, or "". */
	uint32_t line;
};

struct hot_key {
	struct site site;
	uint32_t function, unused;
};

struct hot_code {
	struct row_observer observer;
	const char *wanted;
	struct function_table functions;
	/* Caches a function's number plus two, or 1 for a stack that does not match. */
	u32_vec function_of_stack;
	struct dict keys;
	VEC(struct amount) amounts;
	int64_t first_sampled; /* The end of the first slice with a match. */

	/*
	 * hot_code_finish() sets the rest. They describe the heaviest match, in one build of one
	 * file.
	 */
	const char *symbol, *path, *build_id;
	enum frame_kind kind;
	struct amount all;
	VEC(struct hot_address) addresses; /* The lowest address comes first. */
	uint64_t other_samples;		   /* The samples in all the other matches. */
};

/* Prepares to look for a name or glob. An inlined function stands for the one that it is in. */
void hot_code_init(struct hot_code *code, const char *wanted);
void hot_code_free(struct hot_code *code);

/* Chooses the heaviest matching function. Returns false if no sample landed in any. */
bool hot_code_finish(struct hot_code *code, const struct totals *totals);
