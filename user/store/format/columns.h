/*
 * Converts between a profile's rows and their stored form: folded text with one line for each
 * stack, and binary columns with the detail behind each line.
 */
#pragma once

#include "base/cursor.h"
#include "model/profile.h"
#include "store/format/format.h"
#include "store/format/row_stash.h"

struct encoded_line {
	uint32_t stack;
	uint64_t weight;
};

struct slice_samples {
	uint64_t user, kernel;
};

typedef VEC(struct slice_samples) slice_samples_vec;

/* The folded text is left to be made from the lines, since it can be far larger than the rest. */
struct encoded_rows {
	VEC(struct encoded_line) lines;
	struct buf columns[COLUMN_COUNT];
	slice_samples_vec slices;
};

/*
 * Fills in a zeroed `encoded`, whose parts the caller frees. Rows that differ only in their amounts
 * become one.
 */
void columns_encode(const struct metadata *metadata, const struct profile *profile,
		    const struct row_stash *stash, struct encoded_rows *encoded);

/* Adds the stored rows to the profile. Returns false, and adds no row, if the input is damaged. */
bool columns_decode(const struct metadata *metadata, struct cursor text,
		    struct cursor columns[COLUMN_COUNT], unsigned sections,
		    struct profile *profile);
