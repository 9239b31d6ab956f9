#include "view/core/period_columns.h"

#include "base/clock.h"
#include "view/core/json.h"

static bool has_host(const struct periods *periods, bool always)
{
	return always || dict_count(&periods->hosts) > 1;
}

void period_columns_add(const struct periods *periods, bool always_has_host, struct table *table)
{
	if (periods->interval)
		table_add_column(table, "Time", ALIGN_LEFT);
	if (has_host(periods, always_has_host))
		table_add_column(table, "Host", ALIGN_LEFT);
}

void period_cells_add(const struct periods *periods, bool always_has_host,
		      const struct period *period, struct table *table)
{
	int64_t start = period->recorded.start;

	if (periods->interval)
		table_add_cell(table, "%s", time_text(start - start % periods->interval).text);
	if (has_host(periods, always_has_host))
		table_add_cell(table, "%s", period->host);
}

json_t *period_json(const struct period *period)
{
	json_t *json = span_json(period->recorded);

	json_object_update_new(json, json_pack("{so ss}", "seconds",
					       number_json((double)period->recorded_ns / SECOND),
					       "host", period->host));
	return json;
}
