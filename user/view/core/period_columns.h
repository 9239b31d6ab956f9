/* The time and the host with which the rows of `stat` begin, where there is more than one. */
#pragma once

#include "analysis/core/periods.h"
#include "view/core/table.h"

void period_columns_add(const struct periods *periods, bool always_has_host, struct table *table);
void period_cells_add(const struct periods *periods, bool always_has_host,
		      const struct period *period, struct table *table);

/* A new object with the period's span, the seconds of it that were recorded, and its host. */
json_t *period_json(const struct period *period);
