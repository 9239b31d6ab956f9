/* Creates the fleet's tables. */
#pragma once

#include "ship/clickhouse/servers.h"

/*
 * Creates the tables up to `last` if they are missing, and stores the options' `keep`. Returns for
 * how long the database now keeps data, or 0 for ever.
 */
int64_t schema_prepare(struct servers *servers, const struct clickhouse_options *options,
		       enum fleet_table_number last);
