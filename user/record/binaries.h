/* Executables and libraries: gets each indexed, loads its unwind table, and names its code. */
#pragma once

#include "record/objects.h"

void binaries_sighted(struct objects *objects, uint64_t key, const struct sighting *sighting,
		      const char *path);

/* These index a file that BPF has not announced. */
void binaries_preload(struct objects *objects, const struct sighting *sighting, const char *path);
void binaries_preload_vdso(struct objects *objects);
