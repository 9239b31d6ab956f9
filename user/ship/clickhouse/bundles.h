/*
 * A listed minute cannot be taken back, and a bundle's may be only a part of the host's. So a
 * database holds either bundles or hosts' own minutes.
 */
#pragma once

#include "store/archive/claims.h"
#include "store/clickhouse/client.h"

/* The client fails if the database is of the other kind. An empty one can become either. */
void bundles_check_database(struct clickhouse *client, bool sends_bundles);

/* Finds which of the files' minutes need no sending. The client fails if one would overlap. */
void bundles_settle(struct clickhouse *client, const struct archive_file *files, size_t count,
		    struct claims *claims);
