/* Shows perf counters and their ratios, as columns of any table or as JSON. */
#pragma once

#include "analysis/core/counter_sums.h"
#include "view/core/table.h"

struct counter_view {
	const struct counter_sums *sums;
	const struct metadata *minutes;
	bool always_has_ipc; /* Show the IPC column even if it is n/a in every row. */
};

/* Adds a column for each counter or ratio that is worth showing. */
void counter_columns_add(const struct counter_view *view, struct table *table);

/* Adds one row's cells for those columns, and any notes that explain them. */
void counter_cells_add(const struct counter_view *view, uint32_t number, struct table *table);

/* Returns a new object with every counter and ratio of one row. */
json_t *counters_json(const struct counter_view *view, uint32_t number);

/* Returns a new object that says why each missing counter, or IPC, has no figures. */
json_t *uncounted_json(const struct counter_view *view);
