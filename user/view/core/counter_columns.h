/* Counters and their ratios, as columns of any table and as JSON. */
#pragma once

#include "analysis/core/counter_sums.h"
#include "view/core/table.h"

struct counter_view {
	const struct counter_sums *sums;
	const struct metadata *minutes;
	bool always_has_ipc; /* even where it is n/a throughout */
};

void counter_columns_add(const struct counter_view *view, struct table *table);

/* One cell for each of those columns, and the notes that explain them. */
void counter_cells_add(const struct counter_view *view, uint32_t number, struct table *table);

/* An object with every counter and ratio. */
json_t *counters_json(const struct counter_view *view, uint32_t number);

/* An object with the reason for each counter that has no figures, IPC among them. */
json_t *uncounted_json(const struct counter_view *view);
