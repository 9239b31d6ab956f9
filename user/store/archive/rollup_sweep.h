/* Deletes rollups. A name says how many files were summed, so none has to be opened. */
#pragma once

#include "base/mem.h"

/* Removes those that have lost or gained a file. Returns the bytes of the others. */
uint64_t rollups_sweep_day(int day);

/* Returns the bytes that it has freed. */
uint64_t rollups_clear_day(int day);

/* Sweeps each day. Past a limit on size, single minutes go first, and then the least used. */
void rollups_prune(const char *archive);

/* Earlier releases kept rollups in a cache of each user, where no retention finds them. */
void rollups_remove_user_cache(void);
