/* Adds the time and host columns that start a table of `stat`, if it has several of either. */
#pragma once

#include "analysis/core/periods.h"
#include "view/core/table.h"

void period_columns_add(const struct periods *periods, bool always_has_host, struct table *table);
void period_cells_add(const struct periods *periods, bool always_has_host,
		      const struct period *period, struct table *table);

/* Returns a new object with the period's span, its recorded seconds and its host. */
json_t *period_json(const struct period *period);
