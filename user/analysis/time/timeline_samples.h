/* Fills a timeline with CPU use, split into series by mode, process, pod or the like. */
#pragma once

#include "analysis/core/services.h"
#include "analysis/core/totals.h"
#include "analysis/time/timeline.h"
#include "model/work.h"

enum timeline_split {
	SPLIT_MODE,
	SPLIT_COMM,
	SPLIT_PROCESS,
	SPLIT_CGROUP,
	SPLIT_CONTAINER,
	SPLIT_POD,
	SPLIT_VM,
	SPLIT_UNIT,
	SPLIT_SERVICE,
	SPLIT_CPU,
	SPLIT_HOST,
	SPLIT_COUNT,
};

extern const char *const timeline_split_names[SPLIT_COUNT];

struct timeline_cell {
	uint32_t series, bucket;
};

/* Initialize this, pass its observer to totals_compute(), and then call timeline_finish(). */
struct timeline_gatherer {
	struct timeline *timeline;
	enum timeline_split split;
	struct row_observer observer;
	struct steal_sums steal;
	struct dict names, cells;
	uint32_t fixed_count; /* So many of the names are drawn even if they have no samples. */
	VEC(double) weights;
	u32_vec series_of_stack; /* Caches each stack's series number plus one. */
	u32_vec verdicts;
	struct service_table services;
};

void timeline_gatherer_init(struct timeline_gatherer *gatherer, struct timeline *timeline,
			    enum timeline_split split, enum time_kind time);
void timeline_gatherer_free(struct timeline_gatherer *gatherer);

/*
 * Turns the sums into rates, and fills the timeline. Series past the heaviest `limit` are merged.
 */
void timeline_finish(struct timeline_gatherer *gatherer, const struct totals *totals,
		     const char *weight, size_t limit);
