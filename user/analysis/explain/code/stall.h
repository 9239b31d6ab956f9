/*
 * Finds where a service's threads slept while its CPU time was down. A sleep, or a wait for a child
 * or a timeout, is stored as idle time and often by the minute, so no signal shows it.
 */
#pragma once

#include "analysis/explain/code/code_shares.h"
#include "analysis/explain/scan/episodes.h"

/* A zeroed one means that they slept nowhere new. */
struct stall {
	enum wait_reason reason;
	struct named_code place; /* It is zeroed if they were stopped, which can be anywhere. */
	double threads;		 /* How many more than usual slept there. */
};

/* Returns 0 or SOURCE_FAILED. Free the place either way. */
MUST_CHECK int stall_find(const struct selection *selection, const struct episode *fall,
			  struct stall *stall);
