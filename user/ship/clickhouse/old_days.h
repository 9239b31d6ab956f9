/* Drops the days that are too old to keep. */
#pragma once

#include "ship/clickhouse/servers.h"

/*
 * Only warns if that fails. Returns the age, by this host's clock, beyond which a minute is not
 * worth storing, or 0 if there is no limit.
 */
int64_t old_days_drop(struct servers *servers, int64_t keep);
