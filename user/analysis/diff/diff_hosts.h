/*
 * On how many hosts a function changed. A host that is on both sides is compared with itself,
 * and any other with the other side's average host.
 */
#pragma once

#include "analysis/diff/diff.h"

/* Fills in the diff's host count, and those of its first rows that are beyond noise. */
MUST_CHECK int diff_count_hosts(struct diff *diff, bool by_total, size_t limit);
