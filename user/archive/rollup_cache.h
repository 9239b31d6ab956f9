/* Keeps rollups in the reader's own cache folder, under the identity of the files they sum. */
#pragma once

#include "archive/part.h"

/* query/rollup.h says what each keeps. */
enum rollup_kind {
	ROLLUP_STACKS,
	ROLLUP_OUTLINE,
	ROLLUP_KIND_COUNT,
};

struct rollup_name {
	char text[48];
	uint64_t bytes_summed;
};

/* Makes the folder. NULL if there can be none. The caller frees it. */
char *rollup_cache_folder(void);

/* Changes when any of the files does. False if one is gone. */
bool rollup_name_of(const struct archive_file *files, size_t count, int64_t block_length,
		    struct rollup_name *name);

bool rollup_cache_has(const char *folder, const struct rollup_name *name, enum rollup_kind kind);

/* False, with no parts, if it is missing or damaged. */
bool rollup_cache_load(const char *folder, const struct rollup_name *name, enum rollup_kind kind,
		       part_vec *parts);
void rollup_cache_save(const char *folder, const struct rollup_name *name, enum rollup_kind kind,
		       const part_vec *parts);

/* Removes what has been unused for long. Past a limit on size, single minutes go first. */
void rollup_cache_prune(const char *path);
