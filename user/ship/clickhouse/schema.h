/* Creates the fleet's tables, and drops the days that are too old to keep. */
#pragma once

#include "store/clickhouse/client.h"

#define KEEP_AS_STORED (-1)

/*
 * The servers that the user named. Statements that create or drop go to each of them, unless the
 * cluster distributes such statements itself.
 */
struct servers {
	VEC(struct clickhouse) all;
	struct clickhouse *used; /* the one that gets the rows and holds any problem */
	const char *cluster;	 /* or NULL */
};

/*
 * Creates the tables that are missing, and stores for how long the database keeps data. `keep` is 0
 * for ever, or KEEP_AS_STORED to change nothing. Returns the value that is now in force.
 */
int64_t schema_prepare(struct servers *servers, int64_t keep, bool for_bundles);

/*
 * Drops the days that have expired, and only warns if that fails. Returns the age, by this host's
 * clock, beyond which a minute is not worth sending, or 0 if there is no limit.
 */
int64_t schema_expire(struct servers *servers, int64_t keep);
