/*
 * The servers that the user named. One of them is in use, until it has a problem. Statements that
 * create or drop go to each of them, unless the cluster distributes such statements itself.
 */
#pragma once

#include "store/clickhouse/client.h"

#define KEEP_AS_STORED (-1)

struct clickhouse_options {
	string_vec urls;
	const char *credentials_path, *cluster; /* each may be NULL */
	int64_t keep; /* how long the server keeps data: 0 for ever, or KEEP_AS_STORED */
	bool sends_bundles;
};

struct servers {
	VEC(struct clickhouse) all;
	struct clickhouse *used; /* the one that gets the rows and holds any problem */
	const char *cluster;	 /* or NULL */
	char *last_problem;
};

/* Contacts no server yet. Returns false after logging why. Close them either way. */
bool servers_open(struct servers *servers, const struct clickhouse_options *options);
void servers_close(struct servers *servers);

/* Returns the problem of the server in use, or NULL. After a problem, the next server is used. */
const char *servers_take_problem(struct servers *servers);

/* Returns " ON CLUSTER name" if ZooKeeper or Keeper can distribute statements, and else "". */
char *servers_spreading(const struct servers *servers);

/* Runs a CREATE or ALTER on every server. It includes `spread`, from servers_spreading(). */
void servers_define(struct servers *servers, const char *spread, const char *statement);

/* Drops the partition of a table on every shard. */
void servers_drop_partition(struct servers *servers, enum fleet_table_number table,
			    uint64_t partition);
