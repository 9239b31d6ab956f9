/* Timelines and bursts, for a terminal and as JSON. */
#pragma once

#include "analysis/time/bursts.h"
#include "analysis/time/timeline.h"

/* Of a terminal's columns, those that a chart needs for names and figures. */
#define CHART_MARGIN 34
#define HEAT_MAP_MARGIN 8

/* A chart with more buckets than `width` allows goes on below. */
void timeline_print_chart(const struct timeline *timeline, unsigned width, FILE *out);

/* Returns the time of one heat map cell for this slice, or 0 if the slice is too coarse. */
int64_t heat_map_interval(int64_t slice);

/* A column for each second. The interval must divide one, and the start be a whole one. */
void timeline_print_heat_map(const struct timeline *timeline, unsigned width, FILE *out);

void timeline_print_json(const struct timeline *timeline, const name_vec *caveats, FILE *out);

void bursts_print_text(const struct bursts *bursts, size_t count, const char *weight, FILE *out);
void bursts_print_json(const struct bursts *bursts, size_t count, const struct totals *totals,
		       const char *weight, FILE *out);
