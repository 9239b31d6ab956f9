/* Executables and libraries: gets each indexed, loads its unwind table, and names its code. */
#pragma once

#include "record/objects/objects.h"

/*
 * Each binary counts as at least this large, so that the memory limit also keeps their number below
 * MAX_FILES.
 */
#define MIN_FILE_BYTES (32U << 10)

/* BPF has met this file. This has it indexed if it is new, and then loads its table into BPF. */
void binaries_sighted(struct objects *objects, uint64_t key, const struct sighting *sighting,
		      const char *path);

/* Whether the helper is still at work on the file's index. */
bool binaries_is_indexing(struct objects *objects, uint64_t key);

/* Returns the file's index, or NULL if it has none yet. The file stays for the current batch. */
const struct index *binaries_use_index(struct objects *objects, uint64_t key);

/* These two have a file indexed before BPF meets it, so that its first samples are whole. */
void binaries_preload(struct objects *objects, const struct sighting *sighting, const char *path);
void binaries_preload_vdso(struct objects *objects);
