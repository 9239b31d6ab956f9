/*
 * A pool is the sum of many hosts' uploads of the same time, its members. Hosts mostly run the same
 * code, so a pool has far fewer rows than its members. Unless a row is marked, it has no PID, and
 * its origin is any one of the same family.
 *
 * A pool stands in for its members only if a query reads all of them, or can subtract the others.
 * So it never changes an answer, and a host that is late is simply read beside it.
 */
#pragma once

#include "store/clickhouse/uploads.h"

/*
 * Origins are of one family if they are the same build in the same workload or service. This is SQL
 * on the table `origins`. Stored pools depend on it, so it may only ever tell fewer origins apart.
 */
#define ORIGIN_FAMILY                                                                   \
	"cityHash64(path, build_id, namespace, workload, if(pod = '', '', container), " \
	"if(unit LIKE '%%.service', unit, ''))"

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

/* Returns whether these origins are whole families, so that pools can be filtered by them. */
bool pools_can_filter(struct clickhouse *client, const char *months, const u64_vec *origins);

/* Another way to read the rows of some uploads. */
struct pooled_uploads {
	upload_vec pools;   /* each has its members' samples */
	upload_vec rest;    /* those that no pool stands in for */
	upload_vec surplus; /* members that were not wanted, whose rows must be subtracted */
};

/* A pool is also used if a few of its members are among the `others`, which may be empty. */
struct pooled_uploads pools_stand_in(const struct pool_list *list, const upload_vec *wanted,
				     const upload_vec *others);
void pooled_uploads_free(struct pooled_uploads *pooled);
