/* Executables and libraries: gets each indexed, loads its unwind table, and names its code. */
#pragma once

#include "record/objects/objects.h"

/* Counting each entry of BPF's map of files as this large keeps their number below MAX_FILES. */
#define MIN_FILE_BYTES (32U << 10)

void binaries_sighted(struct objects *objects, uint64_t key, const struct sighting *sighting,
		      const char *path);

bool binaries_is_indexing(struct objects *objects, uint64_t key);

/* Keeps the file for the current batch, and gives its index, or NULL. */
const struct index *binaries_use_index(struct objects *objects, uint64_t key);

/* These index a file that BPF has not announced. */
void binaries_preload(struct objects *objects, const struct sighting *sighting, const char *path);
void binaries_preload_vdso(struct objects *objects);
