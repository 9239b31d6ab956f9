/* Some minutes, as the rows that one insert into each table will send. */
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
void load_free(struct load *load);

/* Whether it must be sent before that minute is added. */
bool load_is_full(const struct load *load, const struct metadata *next);
void load_add(struct load *load, struct chunk *minute);

/* Empties the load. If the client has not failed, readers now see its minutes. */
void load_send(struct load *load, struct clickhouse *client);
