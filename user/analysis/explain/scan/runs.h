/* Finds the runs of seconds in which a figure is clearly off its usual level. */
#pragma once

#include "base/dict.h"

struct figures {
	const float *values; /* One for each second, or NAN. */
	size_t count;
	/* If it is not NULL, the values are shares of these, and so are `usual` and `least_share`.
	 */
	const float *wholes;
	double usual;
	double least, least_share; /* A run's mean must be off by both. */
	double sample;		   /* What one independent sample adds to a value. */
	size_t least_seconds;
	size_t longest_flicker; /* Runs of up to so many seconds are one if they follow closely. */
	bool is_fall;
	bool is_faint; /* Runs that noise gives now and then count too. */
};

static inline double figures_whole(const struct figures *figures, size_t second)
{
	return figures->wholes ? figures->wholes[second] : 1;
}

/* Returns by how much a second is worse than usual, or NAN. */
static inline double figures_excess(const struct figures *figures, size_t second)
{
	return (figures->values[second] - figures->usual) * figures_whole(figures, second) *
	       (figures->is_fall ? -1 : 1);
}

struct run {
	size_t start, end, peak;
	double excess_sum, usual_sum, seconds;
};

typedef VEC(struct run) run_vec;

/* They are in order of time. The caller frees the array. */
run_vec runs_find(const struct figures *figures);
