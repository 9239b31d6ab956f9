/* Keeps rollups in the reader's own cache folder, under the identity of the files they sum. */
#pragma once

#include "archive/part.h"

struct rollup_name {
	char text[48];
};

/* Makes the folder. NULL if there can be none. The caller frees it. */
char *rollup_cache_folder(void);

/* Changes when any of the files does. False if one is gone. */
bool rollup_name_of(const struct archive_file *files, size_t count, struct rollup_name *name);

bool rollup_cache_has(const char *folder, const struct rollup_name *name);

/* False, with no parts, if it is missing or damaged. */
bool rollup_cache_load(const char *folder, const struct rollup_name *name, part_vec *parts);
void rollup_cache_save(const char *folder, const struct rollup_name *name, const part_vec *parts);

/* Removes what has not been used for long, and the least recent past a limit on size. */
void rollup_cache_prune(const char *path);
