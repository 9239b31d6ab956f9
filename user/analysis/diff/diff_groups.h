/* Compares the two sides of a diff by service or by process, and not by function. */
#pragma once

#include "analysis/diff/diff.h"

enum diff_grouping {
	DIFF_BY_FUNCTION,
	DIFF_BY_SERVICE,
	DIFF_BY_PROCESS,
	DIFF_GROUPING_COUNT,
};

extern const char *const diff_grouping_names[DIFF_GROUPING_COUNT];

/*
 * Reads both sides again, and replaces the rows with one for each group. A row's symbol is then the
 * group's name. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int diff_group(struct diff *diff, enum diff_grouping by);
