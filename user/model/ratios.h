/*
 * Metrics that divide one counter by another, such as instructions per cycle. The recorder
 * schedules the two counters of a ratio together, so that they measure the same time.
 */
#pragma once

#include "base/mem.h"

enum ratio_number {
	RATIO_IPC,
	RATIO_COUNT = 10,
};

struct ratio {
	const char *name, *title;
	const char *top, *bottom;
	double factor; /* 100 for a percentage */
};

/* If two ratios have the same numerator, the earlier one is preferred. */
extern const struct ratio ratios[RATIO_COUNT];

/*
 * Returns whether two events are the ratio's numerator and denominator. They must also count the
 * same code, so "instructions:u" goes with "cycles:u" but not with "cycles".
 */
bool ratio_is_of(const struct ratio *ratio, const char *top, const char *bottom);
