/*
 * A small rise drowns in the noise of its service's total, so that total cannot tell when it began
 * or ended. The function that grew can, once it is known, if it hardly ran before.
 */
#pragma once

#include "analysis/explain/details.h"

/* Moves the ends of a short episode to where its function ran. Returns 0 or SOURCE_FAILED. */
MUST_CHECK int edges_sharpen(struct details *details, const struct totals_request *request);
