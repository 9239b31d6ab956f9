#include "source/core/aggregation.h"

bool source_can_use_rollups(const struct selection *selection,
			    const struct aggregation *aggregation)
{
	return aggregation->period &&
	       !groups_by(aggregation,
			  DIM_FILE | DIM_PID | DIM_TID | DIM_CPU | DIM_SITE | DIM_LIFETIME) &&
	       !selection->pids.len && !selection->tids.len && !selection->cpus.len;
}

bool source_can_use_coarse_stacks(const struct selection *selection,
				  const struct aggregation *aggregation)
{
	return aggregation->stacks >= COARSE_STACKS && !selection->has_pattern;
}
