/*
 * Checks that a server has all the rows that uploads list. ClickHouse does not sync its files, so a
 * power cut can lose rows and leave their listing. And a replica may get the listing first.
 */
#pragma once

#include "store/clickhouse/uploads.h"

/* Each gives a replica a moment to catch up, and then sets the client's problem. */
void await_samples(struct clickhouse *client, const upload_vec *uploads);
void await_vitals(struct clickhouse *client, const upload_vec *uploads);

/*
 * If the client's problem is one of those, this turns it into a warning and returns true. Rows that
 * are lost for good must not keep other periods from being summed.
 */
bool forgive_shortfall(struct clickhouse *client);
