/* Makes rollups: the sums of a recorder's minutes over ten minutes, an hour and a day. */
#pragma once

#include "store/clickhouse/uploads.h"

/*
 * Makes the missing and outdated rollups of that level within the span, for the recorders that meet
 * the SQL condition. Returns false if some lacked rows, or if the client has a problem.
 */
bool rollups_update(struct clickhouse *client, const char *condition, int level,
		    struct time_span span);
