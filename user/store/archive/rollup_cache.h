/*
 * Keeps a rollup in the folder of the day whose files it sums, so that it goes when they do. The
 * reader may be root and the folder another user's, so no link is followed.
 */
#pragma once

#include <sys/stat.h>

#include "store/archive/chunk.h"

/* query/rollup.h says what each keeps. */
enum rollup_kind {
	ROLLUP_STACKS,
	ROLLUP_COARSE,
	ROLLUP_KIND_COUNT,
};

struct rollup_name {
	const struct archive_file *first;
	char text[48];
	uint64_t identity[2]; /* changes when any of the files does */
	uint64_t bytes_summed;
	/* No more people may read a rollup than all of its files. */
	uid_t uid;
	gid_t gid;
	mode_t mode;
};

/* False if the environment turns rollups off. */
bool rollup_cache_is_on(void);

/* False if a file is gone, or if they do not all lie in their day's folder of one archive. */
bool rollup_name_of(const struct archive_file *files, size_t count, struct time_span block,
		    struct rollup_name *name);

bool rollup_cache_has(const struct rollup_name *name, enum rollup_kind kind);

/* False, with no parts, if it is missing, outdated or damaged. */
bool rollup_cache_load(const struct rollup_name *name, enum rollup_kind kind, chunk_vec *chunks);

/* Whether this user may write to the folder, and its disk has room. */
bool rollup_cache_can_save(const struct rollup_name *name);
void rollup_cache_save(const struct rollup_name *name, enum rollup_kind kind,
		       const chunk_vec *chunks);
