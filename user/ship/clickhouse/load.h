/*
 * A load collects the rows of several minutes, so that they can be sent with one INSERT for each
 * table. ClickHouse copes much better with a few large inserts than with many small ones.
 */
#pragma once

#include "ship/clickhouse/entries.h"
#include "store/archive/chunk.h"
#include "store/clickhouse/uploads.h"

struct load {
	struct entries names, stacks, origins;
	struct block samples, vitals, parts;
	int64_t day;
	uint64_t sample_count;
	size_t max_rows;
};

void load_init(struct load *load);

/* Empties the load, and forgets what the server is known to have. The load can be used again. */
void load_free(struct load *load);

/* Returns whether the load must be sent before the minute `next` is added. */
bool load_is_full(const struct load *load, const struct metadata *next);

/* Adds the minute's rows. It may add frames to the chunk's profile, which stays the caller's. */
void load_add(struct load *load, struct chunk *minute);

/* Sends and empties the load. Unless the client then has a problem, readers can see its minutes. */
void load_send(struct load *load, struct clickhouse *client);
