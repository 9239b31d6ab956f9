/* Has ClickHouse add up the rows of some uploads, which is how rollups and pools are made. */
#pragma once

#include "store/clickhouse/uploads.h"

/*
 * Makes a rollup's rows for each recorder among the uploads, at the key's time. Its copy number is
 * the XOR of the key's and the recorder's.
 */
void sum_by_recorder(struct clickhouse *client, const struct upload_key *key,
		     const upload_vec *uploads);

/* Makes one pool's rows from all the uploads, under that key. */
void sum_together(struct clickhouse *client, const struct upload_key *key,
		  const upload_vec *uploads);
