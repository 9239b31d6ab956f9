/* Tells a steady rise in daily figures from a step, a weekly rhythm and noise. */
#pragma once

#include "analysis/explain/history/trend.h"

struct steady_rise {
	int first, last; /* The days on which it was first and last measured. */
	double from, to; /* The fitted line's figures on those days. */
};

/* Finds the longest rise that goes on to the last days. A day without a figure has NAN. */
bool steady_rise_find(const double daily[CREEP_DAYS], struct steady_rise *rise);
