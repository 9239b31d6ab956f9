/*
 * Sums many minutes into parts that read like one. Their rows keep the cgroup, its
 * owner and the program. They lose the CPU, thread and site, and the PID unless a
 * note is about it.
 *
 * A rollup of stacks also loses the time. An outline keeps it, by the second for one
 * minute and else by the minute, and keeps steal time. Of a stack it has only the
 * thread's name, the mark of an incomplete one, and the kind of work.
 */
#pragma once

#include "model/work.h"
#include "store/archive/rollup_cache.h"

struct chunk_sums {
	struct dict row_keys;
	struct steal_sums steal;
};

/* With its kind and block, all else zeroes is empty. */
struct rollup {
	enum rollup_kind kind;
	struct time_span block;
	chunk_vec chunks; /* one for each way in which its minutes were recorded */
	VEC(struct chunk_sums) sums;
	struct dict settings, ids;
};

/* The shortest time that a rollup of so long a block tells apart. */
int64_t rollup_resolution(enum rollup_kind kind, int64_t block_length);

/* Takes a minute with its rows and vitals, or a part of its own kind. A copy counts once. */
void rollup_add(struct rollup *rollup, const struct chunk *chunk);

/* Gives up the parts, and frees the rest. */
chunk_vec rollup_finish(struct rollup *rollup);
