/*
 * A pool is the sum of many hosts' uploads of the same time, its members. Hosts mostly run the same
 * code, so a pool has far fewer rows than its members. Its rows keep the origin and the PID only
 * where they are marked.
 *
 * A pool stands in for its members only if a query reads all of them. So it never changes an
 * answer, and a host that is late is simply read beside it.
 */
#pragma once

#include "store/clickhouse/uploads.h"

struct pool {
	struct upload_key key;
	struct cursor members; /* their IDs */
};

struct pool_list {
	VEC(struct pool) pools;
	struct buf answer; /* the memory that the cursors point into */
};

/* Returns the pools that lie within the span and whose length divides the period. */
struct pool_list pools_list(struct clickhouse *client, struct time_span span, int64_t period);
void pool_list_free(struct pool_list *list);

/*
 * Returns the uploads that no pool stands in for. Each pool that does is appended to `stand_ins`,
 * as an upload with its members' samples.
 */
upload_vec pools_stand_in(const struct pool_list *list, const upload_vec *uploads,
			  upload_vec *stand_ins);
