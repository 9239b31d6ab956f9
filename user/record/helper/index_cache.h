/*
 * Makes indexes in a confined child, and keeps them on disk under the hash of
 * their inputs' content. A build ID would not do: it can be forged, and a
 * stripped copy shares it. The hash has a secret seed, so it cannot be aimed at.
 */
#pragma once

#include "record/helper/inputs.h"

#define MAX_PARSER_INPUTS 2

struct index_cache {
	int folder; /* -1 if there is none, and indexes stay in memory */
	uint64_t seed;
	uint64_t max_bytes;
};

struct parser {
	const char *name;
	int (*parse)(const struct input inputs[MAX_PARSER_INPUTS], int out);
	unsigned cpu_seconds;
	bool is_background;
};

/* Warns if the folder cannot be used. */
void index_cache_open(struct index_cache *cache, const char *path, uint64_t max_bytes);

/*
 * These return the descriptor of an index, or a negative errno. `identity`, unless
 * it is 0, changes whenever the only input does. A large file that is seen again
 * with the same one is not read, so its table is in use sooner.
 */
int index_cache_get(const struct index_cache *cache, const struct parser *parser, const int *fds,
		    size_t count, uint64_t identity);
int index_cache_bypass(const struct index_cache *cache, const struct parser *parser,
		       struct input input);
