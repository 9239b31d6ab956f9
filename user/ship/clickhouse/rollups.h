/* Has ClickHouse sum a recorder's minutes into rollups of ten minutes, an hour and a day. */
#pragma once

#include "store/clickhouse/uploads.h"

/*
 * Makes the missing and outdated rollups of the day that begins at `start`, as far as they end by
 * `until`. A failure is left in the client's `problem`.
 */
void rollups_update(struct clickhouse *client, uint64_t recorder, int64_t start, int64_t until);
