/*
 * The one detector of changes, which `explain` and `timeline --bursts` share. Samples of steady
 * work vary as a Poisson count does. So a change is a stretch of time with far more or fewer of
 * them than that allows, and a stretch grows for as long as that fits better than starting a new
 * one.
 */
#pragma once

#include <math.h>
#include <stdbool.h>

/* All are numbers of samples. */
struct stretch {
	double seen, expected;
	double least; /* The smallest change that matters. It is negative for a fall. */
};

static inline struct stretch stretch_sum(struct stretch a, struct stretch b)
{
	return (struct stretch){ a.seen + b.seen, a.expected + b.expected, a.least + b.least };
}

/* Returns the logarithm of the likelihood ratio, or 0 if the change is too small to matter. */
static inline double change_evidence(struct stretch stretch)
{
	double change = stretch.seen - stretch.expected;

	if (stretch.expected <= 0 ||
	    (stretch.least < 0 ? change > stretch.least : change < stretch.least))
		return 0;
	return (stretch.seen > 0 ? stretch.seen * log(stretch.seen / stretch.expected) : 0) -
	       change;
}

/* Returns whether a change goes on. `longer` is it with all up to the end of `next`. */
static inline bool change_goes_on(struct stretch so_far, struct stretch longer, struct stretch next)
{
	return change_evidence(so_far) > 0 && change_evidence(longer) > change_evidence(next);
}
