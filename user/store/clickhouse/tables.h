/* The fleet's tables. docs/fleet.md says what their rows mean. */
#pragma once

#include "base/mem.h"

#define SCHEMA_VERSION 1

struct fleet_column {
	const char *name, *type;
};

struct fleet_table {
	const char *name;
	const struct fleet_column *columns; /* ended by one without a name */
	const char *engine;		    /* with its keys */
	const char *shard_key;
};

/* The first three are cut into days, and the next three into months. */
enum fleet_table_number {
	TABLE_PARTS,
	TABLE_SAMPLES,
	TABLE_VITALS,
	TABLE_STACKS,
	TABLE_NAMES,
	TABLE_ORIGINS,
	TABLE_SETTINGS,
	TABLE_COUNT,
};

extern const struct fleet_table fleet_tables[TABLE_COUNT];

/* The lengths of parts, from a minute up. Each divides the next. */
#define UPLOAD_LEVELS 4

extern const int64_t upload_lengths[UPLOAD_LEVELS];

/* 202612, in UTC. */
uint32_t month_of(int64_t time);
