/*
 * Moves the files that shippers have put in the inbox to the tables that readers ask, in large
 * inserts. It also makes the tables, their rollups and their pools, and drops what is too old. All
 * that it must remember is in the database, so it may be stopped at any moment.
 */
#pragma once

#include "ship/clickhouse/servers.h"
#include "ship/follower.h"

/* Maintainers divide the hosts among them. The first is number 0. */
struct share {
	unsigned number, count;
};

/*
 * Returns a destination to follow no folder with, or NULL after logging why. With `is_last_round`,
 * it does not wait for more hosts before it sums their minutes.
 */
struct destination *clickhouse_maintainer(const struct clickhouse_options *options,
					  struct share share, bool is_last_round);
