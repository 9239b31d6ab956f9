/* The addresses at which one function's samples landed. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

struct hot_address {
	uint64_t address;
	struct amount amount;
	const char *file; /* as it was recorded, or "" */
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
	u32_vec function_of_stack; /* plus two; 1 for a stack that is not wanted */
	struct dict keys;
	VEC(struct amount) amounts;
	int64_t first_sampled; /* the end of the first slice with a match */

	/* The heaviest function that matches, in one build of one file. */
	const char *symbol, *path, *build_id;
	enum frame_kind kind;
	struct amount all;
	VEC(struct hot_address) addresses; /* in order */
	uint64_t other_samples;		   /* of the other matches */
};

/* An inlined function stands for the one that it was inlined into. */
void hot_code_init(struct hot_code *code, const char *wanted);
void hot_code_free(struct hot_code *code);

/* Call it after the totals are computed with the observer. False if no sample landed there. */
bool hot_code_finish(struct hot_code *code, const struct totals *totals);
