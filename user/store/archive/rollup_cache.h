/*
 * Saves and loads rollups, which are precomputed sums of many minutes. A rollup is kept in the same
 * day's folder as the files that it sums, so that retention deletes them together. The reader may
 * be root while the folder belongs to another user, so no link is followed.
 */
#pragma once

#include <sys/stat.h>

#include "store/archive/chunk.h"

/* source/files/rollup.h says what each kind keeps. A coarse one's file ends in .outline.rollup. */
enum rollup_kind {
	ROLLUP_STACKS,
	ROLLUP_COARSE,
	ROLLUP_KIND_COUNT,
};

/* Identifies the rollup of some files. */
struct rollup_name {
	const struct archive_file *first;
	char text[48];
	uint64_t identity[2]; /* a hash that changes when any of the files does */
	uint64_t bytes_summed;
	/* The rollup's permissions. Only those who may read all of its files may read it. */
	uid_t uid;
	gid_t gid;
	mode_t mode;
};

/* Returns false if FLAMELOG_ROLLUPS is set and empty. */
bool rollup_cache_is_on(void);

/*
 * Names the rollup of these files, which cover the time `block`. Returns false if one of them is
 * gone or unreadable, or if they are not all in their day's folder of one archive.
 */
bool rollup_name_of(const struct archive_file *files, size_t count, struct time_span block,
		    struct rollup_name *name);

/* Returns whether the rollup is saved and up to date. */
bool rollup_cache_has(const struct rollup_name *name, enum rollup_kind kind);

/* Returns false, and no chunks, if the rollup is missing, outdated or damaged. */
bool rollup_cache_load(const struct rollup_name *name, enum rollup_kind kind, chunk_vec *chunks);

/* Returns whether this user may write to the folder, and its disk has room. */
bool rollup_cache_can_save(const struct rollup_name *name);

/* Saves the rollup if it can. A failure only means that the next reader sums the files again. */
void rollup_cache_save(const struct rollup_name *name, enum rollup_kind kind,
		       const chunk_vec *chunks);
