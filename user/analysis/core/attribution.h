/*
 * Adds up whose samples they were: by program and process, and by pod, container, virtual machine
 * or systemd unit.
 */
#pragma once

#include "analysis/core/row_filter.h"
#include "analysis/core/shares.h"

enum owner_kind {
	OWNER_POD,
	OWNER_CONTAINER, /* A container that is in no pod. */
	OWNER_VM,
	OWNER_UNIT, /* A unit that is none of the above. */
	OWNER_KIND_COUNT,
};

extern const char *const owner_kind_names[OWNER_KIND_COUNT];

/* A zeroed attribution is empty and ready for use. */
struct attribution {
	struct shares programs, owners[OWNER_KIND_COUNT];
	VEC(struct shares) pids; /* Indexed like the names in `programs`. */

	/* These two hold the current file's rows until they are named. */
	struct dict file_keys;
	VEC(double) file_weights;
};

/* Adds a weight for the row's thread. It shows in the sums after attribution_end_file(). */
void attribution_add(struct attribution *attribution, const struct profile *profile,
		     const struct row *row, double weight);

/* Names the rows that were added. Call it after each file, while the filter is still on it. */
void attribution_end_file(struct attribution *attribution, const struct row_filter *filter);

/* Adds all of another attribution's sums, each times the factor. */
void attribution_merge(struct attribution *into, const struct attribution *from, double factor);
void attribution_free(struct attribution *attribution);

/* The processes of one program are counted together, or a fork storm would have no culprit. */
struct program_share {
	const char *name;
	double weight;
	uint32_t pid; /* The heaviest of its processes. */
	size_t process_count;
};

typedef VEC(struct program_share) program_shares;

/* Returns up to `limit` programs above `least`, heaviest first. The caller frees the array. */
program_shares attribution_rank_programs(const struct attribution *attribution, double least,
					 size_t limit);
