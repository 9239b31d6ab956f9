/*
 * Keeps bundles from being counted twice in ClickHouse. A bundle's minute may be only a part of the
 * host's own, and a minute cannot be taken back once it is listed. So a database holds either
 * bundles or hosts' own minutes, but never both.
 */
#pragma once

#include "store/archive/claims.h"
#include "store/clickhouse/client.h"

/*
 * Sets the client's problem if the database is of the other kind. An empty one can become either.
 */
void bundles_check_database(struct clickhouse *client, bool sends_bundles);

/*
 * Fills `claims`, which then says which of the files' minutes need not be sent. It sets the
 * client's problem if a minute partly overlaps another in these files or in the database.
 */
void bundles_settle(struct clickhouse *client, const struct archive_file *files, size_t count,
		    struct claims *claims);
