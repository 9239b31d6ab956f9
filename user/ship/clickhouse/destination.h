/* Sends an archive's minutes to a fleet's ClickHouse. docs/fleet.md describes the protocol. */
#pragma once

#include "ship/clickhouse/servers.h"
#include "ship/follower.h"

/*
 * Contacts no server yet. Returns NULL, after logging why, if it cannot start. The folder is used
 * only if the database has an inbox.
 */
struct destination *clickhouse_destination(const struct clickhouse_options *options,
					   const char *state_folder);
