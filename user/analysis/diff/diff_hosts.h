/*
 * Counts the hosts on which a function changed in the same direction as it did overall. A host that
 * is on both sides is compared with itself, and any other with the other side's average host.
 */
#pragma once

#include "analysis/diff/diff.h"

/*
 * Reads both sides again, and sets the host counts of the first `limit` rows that are beyond noise.
 * It does nothing unless a side has several hosts. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int diff_count_hosts(struct diff *diff, bool by_total, size_t limit);
