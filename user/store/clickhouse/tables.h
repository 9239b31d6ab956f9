/*
 * The definitions of the fleet's tables. docs/fleet.md says what their rows mean.
 *
 * Some stored names differ from the code's. The table `parts` lists the uploads of uploads.h, and
 * its column `summary` is their metadata. In `samples`, the column `outline` is the ID of the
 * coarse stack. `outlined` marks the coarse rows of `samples` and `vitals`, which repeat an
 * upload's amounts with less detail, so a query must read either those or the others.
 */
#pragma once

#include "base/mem.h"

#define SCHEMA_VERSION 1
/* In a cluster, each table is a view of the shards' own, whose names end with this. */
#define SHARD_SUFFIX "_shard"

struct fleet_column {
	const char *name, *type;
};

struct fleet_table {
	const char *name;
	const struct fleet_column *columns; /* ended by one without a name */
	const char *engine;		    /* the name of a kind of MergeTree */
	const char *keys;		    /* the partition and sorting keys, and the settings */
	const char *shard_key;
	const char *version;	   /* the column by which rows replace others, or NULL */
	const char *server_column; /* the definition of a column that inserts leave out, or NULL */
};

/* The tables up to `settings` are in every database. Only a maintainer makes the others. */
enum fleet_table_number {
	TABLE_PARTS,
	TABLE_SAMPLES,
	TABLE_VITALS,
	TABLE_STACKS,
	TABLE_NAMES,
	TABLE_ORIGINS,
	TABLE_SETTINGS,
	TABLE_POOLS,
	TABLE_TAKEN,
	TABLE_INBOX,
	TABLE_COUNT,
};

extern const struct fleet_table fleet_tables[TABLE_COUNT];

/* The lengths that an upload can have, from a minute up. Each divides the next. */
#define UPLOAD_LEVELS 4

extern const int64_t upload_lengths[UPLOAD_LEVELS];

/* Returns the month in UTC, as a number such as 202612. */
uint32_t month_of(int64_t time);
