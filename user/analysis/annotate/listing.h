/* A function's instructions, with the samples that landed on each. */
#pragma once

#include "analysis/annotate/hot_code.h"

struct instruction {
	uint64_t address; /* in the kernel, the offset in the function */
	struct amount amount;
	/* Strings of the listing's own; 0 for none. */
	uint32_t text, file, source;
	uint32_t line;
};

struct listing {
	struct dict strings; /* safe to show */
	VEC(struct instruction) instructions;
	char *problem; /* a sentence, if there is no listing */
};

/* `path` is the binary to read, or NULL for the one where it was recorded. */
void listing_compute(const struct hot_code *code, const char *path, struct listing *listing);
void listing_free(struct listing *listing);

static inline const char *listing_string(const struct listing *listing, uint32_t string)
{
	return dict_key(&listing->strings, string);
}
