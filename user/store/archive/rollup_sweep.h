/*
 * Deletes rollups that are outdated or take too much room. A rollup's name says how many files it
 * sums, so none has to be opened. Each `day` is a descriptor of a day's folder.
 */
#pragma once

#include "base/mem.h"

/*
 * Deletes the rollups whose time has lost or gained a file. Returns the size of the rest, in bytes.
 */
uint64_t rollups_sweep_day(int day);

/* Deletes all of the day's rollups. Returns the size of those that were up to date, in bytes. */
uint64_t rollups_clear_day(int day);

/*
 * Sweeps each day, and then keeps the archive's rollups under a limit on their total size. Those of
 * single minutes are deleted first, and then the least recently used.
 */
void rollups_prune(const char *archive);

/* Deletes the per-user cache in which earlier releases kept rollups, out of retention's reach. */
void rollups_remove_user_cache(void);
