/* These return NULL, after logging why, if they cannot start. None reaches its server yet. */
#pragma once

#include "ship/clickhouse/schema.h"
#include "ship/follower.h"

struct clickhouse_options {
	string_vec urls;
	const char *credentials_path, *cluster;
	int64_t keep; /* 0 for ever, or KEEP_AS_STORED */
	bool sends_bundles;
};

struct destination *clickhouse_destination(const struct clickhouse_options *options);

struct pyroscope_options {
	struct http_server server;
	const char *tenant; /* or NULL */
	const char *state_folder;
};

struct destination *pyroscope_destination(const struct pyroscope_options *options);
