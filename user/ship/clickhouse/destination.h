/* Sends an archive's minutes to a fleet's ClickHouse. docs/fleet.md describes the protocol. */
#pragma once

#include "ship/clickhouse/schema.h"
#include "ship/follower.h"

struct clickhouse_options {
	string_vec urls;
	const char *credentials_path, *cluster; /* each may be NULL */
	int64_t keep; /* how long the server keeps data: 0 for ever, or KEEP_AS_STORED */
	bool sends_bundles;
};

/* Contacts no server yet. Returns NULL, after logging why, if it cannot start. */
struct destination *clickhouse_destination(const struct clickhouse_options *options);
