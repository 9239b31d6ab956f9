/* Looks for what the threads of an episode of waits were waiting behind. */
#pragma once

#include "analysis/explain/details.h"

/* A zeroed one means that nothing was found. The texts may be NULL. */
struct behind {
	enum behind_kind kind;
	/* A thread's name, a program's, or a cgroup's path. A PID or TID of 0 stands for several.
	 */
	char *name, *owner;
	uint32_t id;
	char *function;		/* of a holder: where it spent that time */
	struct wait_leaf doing; /* and whether it ran there */
	double amount; /* in threads for a holder, and else the growth in cores or bytes a second */
};

/* `function` is the one that waited. Returns 0 or SOURCE_FAILED. Free the result either way. */
MUST_CHECK int behind_find(const struct totals_request *request, const struct details *details,
			   const char *function, struct behind *behind);
void behind_free(struct behind *behind);
