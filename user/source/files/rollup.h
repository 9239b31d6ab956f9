/*
 * Sums many minutes into a rollup, whose chunks can be read like those of a single minute. The rows
 * keep the cgroup, its owner and the program. They lose the CPU, the thread and the site, and also
 * the PID unless a note is about that process.
 *
 * There are two kinds. A rollup of stacks keeps whole stacks, but not when they were sampled. A
 * coarse rollup keeps only the coarse stacks of model/work.h, but it has steal time and keeps time:
 * by the second if it covers one minute, and by the minute if it covers more.
 */
#pragma once

#include "model/work.h"
#include "store/archive/rollup_cache.h"

struct chunk_sums {
	struct dict row_keys;
	struct steal_sums steal;
};

/* To start a rollup, set its kind and its block of time, and zero the rest. */
struct rollup {
	enum rollup_kind kind;
	struct time_span block;
	chunk_vec chunks; /* one for each combination of host and recording settings */
	VEC(struct chunk_sums) sums;
	struct dict settings, ids;
};

/* Returns the shortest time that a rollup of this kind and length can tell apart. */
int64_t rollup_resolution(enum rollup_kind kind, int64_t block_length);

/*
 * Adds a minute with its rows and vitals, or a chunk of a shorter rollup of the same kind. A second
 * copy of the same chunk is ignored.
 */
void rollup_add(struct rollup *rollup, const struct chunk *chunk);

/* Returns the chunks, which the caller frees, and frees the rest of the rollup. */
chunk_vec rollup_finish(struct rollup *rollup);
