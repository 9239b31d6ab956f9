/*
 * Sums many minutes into parts that read like one. Their rows keep the stack, the
 * cgroup, its owner and the program. They lose the time, CPU, thread and site, and
 * the PID unless a note is about it.
 */
#pragma once

#include "archive/part.h"

/* All zeroes is empty. Minutes that were recorded in different ways go to different parts. */
struct rollup {
	part_vec parts;
	VEC(struct dict) row_keys; /* of each part */
	struct dict settings, ids;
};

/* Takes a minute with its rows and vitals, or another rollup's part. A copy counts once. */
void rollup_add(struct rollup *rollup, const struct part *part);
void rollup_free(struct rollup *rollup);
