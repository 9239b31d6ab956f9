/*
 * A signal's usual level is a quantile of its values, and its spread comes from the quantiles below
 * that. Episodes lie above both, so they distort neither.
 */
#pragma once

#include "base/dict.h"

/* A baseline needs at least this many recorded seconds. */
#define LEAST_BASELINE_SECONDS 5

struct baseline {
	double usual, spread;
};

struct baseline_request {
	const float *values; /* One for each second, or NAN. */
	size_t count;
	size_t skipped_start, skipped_end;
	bool is_for_fall;  /* Episodes then lie below. */
	bool takes_median; /* Otherwise a short signal gets a lower quantile. */
};

/* Returns false if there are too few values. */
bool baseline_find(struct baseline_request request, struct baseline *baseline);

/*
 * A light signal's seconds hold a few samples or requests each, so their quantiles tell little:
 * the median may be 0. Its level and its noise are taken from stretches of ten seconds.
 */
struct light_baseline {
	double usual;
	double lump; /* What one independent piece of work adds to a second. */
};

/* Returns false if there are too few stretches, or if their level is 0. */
bool baseline_find_light(struct baseline_request request, struct light_baseline *baseline);
