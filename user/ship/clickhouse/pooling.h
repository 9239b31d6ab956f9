/* Makes the pools that store/clickhouse/pools.h describes. */
#pragma once

#include "store/clickhouse/uploads.h"

/*
 * Pools the uploads of that level within the span that no pool stands in for, among those that meet
 * the SQL condition. Returns false if some lacked rows, or if the client has a problem.
 */
bool pooling_update(struct clickhouse *client, const char *condition, int level,
		    struct time_span span);
