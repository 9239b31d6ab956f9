/* Whose samples they were: by process, and by what the processes belong to. */
#pragma once

#include "analysis/core/row_filter.h"
#include "analysis/core/shares.h"

enum owner_kind {
	OWNER_POD,
	OWNER_CONTAINER, /* outside pods */
	OWNER_VM,
	OWNER_UNIT, /* outside all of those */
	OWNER_KIND_COUNT,
};

extern const char *const owner_kind_names[OWNER_KIND_COUNT];

/* All zeroes is an empty set. */
struct attribution {
	struct shares programs, owners[OWNER_KIND_COUNT];
	VEC(struct shares) pids; /* of each program */

	struct dict file_keys;
	VEC(double) file_weights;
};

void attribution_add(struct attribution *attribution, const struct profile *profile,
		     const struct row *row, double weight);

/* Names what was added, while the filter still has that file. */
void attribution_end_file(struct attribution *attribution, const struct row_filter *filter);
void attribution_free(struct attribution *attribution);

/* The processes of one program are taken together, or a storm of forks would be nobody's. */
struct program_share {
	const char *name;
	double weight;
	uint32_t pid; /* the heaviest */
	size_t process_count;
};

typedef VEC(struct program_share) program_shares;

program_shares attribution_rank_programs(const struct attribution *attribution, double least,
					 size_t limit);
