/*
 * Notes on disk what has been sent to a server that cannot say what it has. An entry is the start
 * of a minute, in nanoseconds, and a key that the destination chooses. A kill at any point leaves
 * each change either made or not made.
 */
#pragma once

#include "store/archive/catalog.h"

struct ledger;

/* Each `destination`, which is any text, has its own entries. Logs why, if it returns NULL. */
struct ledger *ledger_open(const char *state_folder, const char *destination);
void ledger_close(struct ledger *ledger); /* takes NULL too */

/* If the ledger cannot be read, this says yes so that nothing is sent twice, and sets a problem. */
bool ledger_has(struct ledger *ledger, int64_t minute, uint64_t key);

/* These two return 0, even if there was nothing to do, or set a problem and return -errno. */
int ledger_add(struct ledger *ledger, int64_t minute, uint64_t key);
int ledger_remove(struct ledger *ledger, int64_t minute, uint64_t key);

/* Describes the first failure since ledger_lock(), or returns NULL. */
const char *ledger_problem(const struct ledger *ledger);

/* The follower calls the rest, for a destination that has set its `ledger`. */

/* Shippers that share a ledger take turns. Unlocking also syncs the changes to disk. */
void ledger_lock(struct ledger *ledger);
void ledger_unlock(struct ledger *ledger);

/*
 * Forgets the days that these folders once had and now lack, unless other folders that were shipped
 * still have them. `files` is all that is in the folders, sorted. No clock is involved.
 */
void ledger_keep_only(struct ledger *ledger, const string_vec *folders, const catalog *files);
