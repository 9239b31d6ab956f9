/* What each kind of source provides. query/source.h has the contracts. */
#pragma once

#include "source/core/source.h"

struct source_kind {
	void (*read)(const struct selection *selection, const struct source_reader *reader,
		     struct source_outcome *outcome);
	void (*find_newest)(const struct selection *selection, struct metadata *metadata);
	bool (*is_growing)(const struct selection *selection);
	struct time_span (*extent)(const struct selection *selection, struct time_span near);
	int64_t lateness;
};

extern const struct source_kind file_source, clickhouse_source;

/* Whether sums over many minutes would do, and whether their outlines would. */
bool source_can_use_rollups(const struct selection *selection,
			    const struct aggregation *aggregation);
bool source_can_use_coarse_stacks(const struct selection *selection,
				  const struct aggregation *aggregation);
