/* Disassembles a function, and puts its samples and its source lines beside the instructions. */
#pragma once

#include "analysis/annotate/hot_code.h"

struct instruction {
	uint64_t address; /* For kernel code, this is the offset in the function. */
	struct amount amount;
	/* These are numbers for listing_string(), and 0 means none. */
	uint32_t text, file, source;
	uint32_t line;
};

struct listing {
	struct dict strings; /* They are escaped, and so safe to print. */
	VEC(struct instruction) instructions;
	char *problem; /* Says why there is no listing, or is NULL. */
};

/*
 * Lists the function that hot_code_finish() chose. `path` is the binary to read, or NULL for the
 * path that was recorded. Check `problem` afterwards, and free the listing either way.
 */
void listing_compute(const struct hot_code *code, const char *path, struct listing *listing);
void listing_free(struct listing *listing);

static inline const char *listing_string(const struct listing *listing, uint32_t string)
{
	return dict_key(&listing->strings, string);
}
