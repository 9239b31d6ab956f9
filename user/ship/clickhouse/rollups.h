/* Has ClickHouse sum a recorder's minutes into parts of ten minutes, an hour and a day. */
#pragma once

#include "store/clickhouse/uploads.h"

/* Makes the missing and the outdated ones of the day from `start` that end by `until`. */
void rollups_update(struct clickhouse *client, uint64_t recorder, int64_t start, int64_t until);
