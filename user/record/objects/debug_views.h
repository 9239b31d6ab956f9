/*
 * Debug information for binaries. Each container has its own debug files, so there is one view for
 * each binary and file system root. This module has the helper find and index the debug file, looks
 * again while a binary without one is in use, and forgets the views of roots that have gone.
 */
#pragma once

#include "base/vec.h"
#include "record/helper/helper.h"
#include "record/objects/core/registry.h"
#include "symbolizer/index/index.h"

struct debug_views {
	struct helper *helper;
	const struct registry *binaries; /* one is renamed when its debug information comes */
	bool has_servers;
	struct registry views;
	u64_vec due;	 /* the views whose folders are to be checked for new files */
	u64_vec watched; /* the views that the running check covers */
	int list;	 /* a file with that check's requests and answers */
};

void debug_views_init(struct debug_views *views, struct helper *helper,
		      const struct registry *binaries, bool has_servers);
void debug_views_free(struct debug_views *views);

/* A binary that ran, and where. */
struct debug_subject {
	uint64_t key;
	const char *path;
	const struct index *index;
	struct sighting sighting;
};

/* Call it for each sample of the binary. It asks the helper for whatever is due. */
void debug_views_want(struct debug_views *views, const struct debug_subject *subject);

/*
 * Returns the binary's debug index in that root. NULL while the search runs, or if it found none.
 */
const struct index *debug_views_find(const struct debug_views *views, uint64_t binary,
				     uint32_t root);

/* Gives back the mapped pages of the indexes that were used from that batch on. */
void debug_views_release_indexes(struct debug_views *views, uint64_t since_batch);
