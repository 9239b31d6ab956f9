/*
 * Keeps samples from being counted twice when bundles are read.
 *
 * A bundle holds copies of minutes, which may be cut down to some time or some tasks. The same
 * minute can then appear in several bundles, and in the archive that they came from. Each version
 * of a minute is a claim. Add all claims, call claims_settle(), and then skip what it leaves out.
 */
#pragma once

#include "store/archive/chunk.h"

/* How much of its minute a version holds, from the least to the most. */
enum claim_kind {
	CLAIM_CUT,
	CLAIM_WHOLE,   /* all that had been recorded when it was copied */
	CLAIM_ARCHIVED /* the archive's own file, which may still grow */
};

/* One version of a minute. */
struct claim {
	struct metadata metadata;
	/* The path of its file, or a name for a server. Places are compared by address. */
	const char *place;
	enum claim_kind kind;
	bool lacks_source; /* its bundle does not say which file it was copied from */
	bool is_fixed;	   /* it cannot be left out, since a server already has it */
	bool is_left_out;
};

struct claims {
	VEC(struct claim) all;
	struct dict left_out;
};

void claims_free(struct claims *claims);

/* Returns whether the file is a bundle. One that cannot be read is none. */
bool file_is_bundle(const char *path);

/*
 * Adds a claim for each chunk of the file. Errors are ignored, since reading it will report them.
 */
void claims_add_file(struct claims *claims, const struct archive_file *file);

/* Adds a claim for a bundle's minute that a server already has. It takes over the metadata. */
void claims_add_fixed(struct claims *claims, const char *place, struct metadata metadata);

/*
 * Leaves out each version that is wholly contained in another. Returns NULL on success. If two
 * versions overlap only partly, it returns a sentence about them, which the caller frees.
 */
char *claims_settle(struct claims *claims);

/* Returns whether claims_settle() has left out the version that this place has of the minute. */
bool claims_leave_out(const struct claims *claims, const char *place,
		      const struct metadata *metadata);
