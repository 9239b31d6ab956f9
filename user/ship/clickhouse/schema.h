/* Makes the fleet's tables, and drops the days that are past their time to live. */
#pragma once

#include "store/clickhouse/client.h"

#define KEEP_AS_STORED (-1)

/* The servers that the user named. DDL goes to each, unless the cluster spreads it itself. */
struct servers {
	VEC(struct clickhouse) all;
	struct clickhouse *used; /* it takes the rows, and holds any problem */
	const char *cluster;	 /* or NULL */
};

/* Makes what is missing. Stores `keep`, which is 0 for ever, and returns what holds. */
int64_t schema_prepare(struct servers *servers, int64_t keep, bool for_bundles);

/*
 * Drops the days that have expired. A failure is only a warning. Returns the age, by this host's
 * clock, past which a minute is not worth sending, or 0.
 */
int64_t schema_expire(struct servers *servers, int64_t keep);
