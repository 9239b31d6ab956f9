/* The figures that are one counter over another. The recorder keeps such pairs together. */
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

/* Where two have the same top, the first is the better. */
extern const struct ratio ratios[RATIO_COUNT];

/* Whether two events are its top and its bottom, over the same code: both `:u`, or neither. */
bool ratio_is_of(const struct ratio *ratio, const char *top, const char *bottom);
