/*
 * A bundle holds minutes that are cut by time or by task, and the whole ones may be read beside
 * them. These choose among the versions of a minute, so that no sample counts twice.
 */
#pragma once

#include "store/archive/chunk.h"

enum claim_kind {
	CLAIM_CUT,
	CLAIM_WHOLE,   /* as far as it had been recorded when it was copied */
	CLAIM_ARCHIVED /* in its own file, which may still grow */
};

/* One version of a minute. */
struct claim {
	struct metadata metadata;
	const char *place; /* its file's path, or a server; compared by address */
	enum claim_kind kind;
	bool lacks_source; /* it is from a bundle that does not name its minutes' sources */
	bool is_fixed;	   /* it cannot be left out */
	bool is_left_out;
};

struct claims {
	VEC(struct claim) all;
	struct dict left_out;
};

void claims_free(struct claims *claims);

bool file_is_bundle(const char *path);

/* Adds the parts of a file. One that cannot be read is left to its reader to tell of. */
void claims_add_file(struct claims *claims, const struct archive_file *file);

/* Takes the metadata of a bundle's minute that a server already has. */
void claims_add_fixed(struct claims *claims, const char *place, struct metadata metadata);

/*
 * Leaves out each version that another holds all of. Returns NULL, or a sentence about two that
 * overlap otherwise, which the caller frees.
 */
char *claims_settle(struct claims *claims);

bool claims_leave_out(const struct claims *claims, const char *place,
		      const struct metadata *metadata);
