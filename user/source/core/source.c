#include "source/core/source.h"

#include "source/core/source_kinds.h"

static const struct source_kind *kind_of(const struct selection *selection)
{
	return selection->clickhouse.url ? &clickhouse_source : &file_source;
}

void source_read(const struct selection *selection, const struct source_reader *reader,
		 struct source_outcome *outcome)
{
	kind_of(selection)->read(selection, reader, outcome);
}

bool source_find_newest(const struct selection *selection, struct metadata *metadata)
{
	*metadata = (struct metadata){};
	kind_of(selection)->find_newest(selection, metadata);
	return metadata->slice_ns;
}

bool source_is_growing(const struct selection *selection)
{
	return kind_of(selection)->is_growing(selection);
}

int64_t source_lateness(const struct selection *selection)
{
	return kind_of(selection)->lateness;
}

bool source_extent(const struct selection *selection, struct time_span near,
		   struct time_span *extent)
{
	*extent = kind_of(selection)->extent(selection, near);
	return extent->start < extent->end;
}

void source_outcome_add_host(struct source_outcome *outcome, const char *host, int64_t end)
{
	int64_t *known = vec_grow_to(&outcome->host_ends, dict_add_text(&outcome->hosts, host));

	*known = MAX(*known, end);
}

void source_outcome_free(struct source_outcome *outcome)
{
	name_vec_free(&outcome->problems);
	dict_free(&outcome->hosts);
	vec_free(&outcome->host_ends);
}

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
