/* Prints timelines, heat maps and bursts, for a terminal or as JSON. */
#pragma once

#include "analysis/time/bursts.h"
#include "analysis/time/deploys.h"
#include "analysis/time/timeline.h"

/* The terminal columns that a chart and a heat map need for their labels. */
#define CHART_MARGIN 34
#define HEAT_MAP_MARGIN 8
#define DEPLOY_MARK "▲"

/* Draws the series. Buckets that do not fit in `width` continue in another chart below. */
void timeline_print_chart(const struct timeline *timeline, const deploy_vec *deploys,
			  unsigned width, FILE *out);

/* Returns the time of one heat map cell for this slice, or 0 if the slice is too coarse. */
int64_t heat_map_interval(int64_t slice);

/*
 * Draws each second as a column. The interval must divide a second, and the timeline must start on
 * a whole second.
 */
void timeline_print_heat_map(const struct timeline *timeline, unsigned width, FILE *out);

void timeline_print_json(const struct timeline *timeline, const name_vec *caveats, FILE *out);

/* These print the first `count` bursts. */
void bursts_print_text(const struct bursts *bursts, size_t count, const char *weight, FILE *out);
void bursts_print_json(const struct bursts *bursts, size_t count, const struct totals *totals,
		       const char *weight, FILE *out);

/* These print up to `limit` deploys. */
void deploys_print_text(const deploy_vec *deploys, size_t limit, FILE *out);
void deploys_print_json(const deploy_vec *deploys, size_t limit, FILE *out);
