#include "source/files/block_query.h"

#include "base/text.h"

#define NO_TABLE_SERVES UINT_MAX

static unsigned tables_of_rows(const struct selection *selection,
			       const struct aggregation *aggregation)
{
	bool needs_tasks = groups_by(aggregation, DIM_PID | DIM_TID | DIM_LIFETIME) ||
			   selection->pids.len || selection->tids.len;

	if (groups_by(aggregation, DIM_SITE | DIM_CPU) || selection->cpus.len)
		return NO_TABLE_SERVES;
	if (source_can_use_coarse_stacks(selection, aggregation))
		return TABLE_BIT(needs_tasks ? TABLE_TASKS : TABLE_COARSE);
	return needs_tasks			      ? NO_TABLE_SERVES
	       : groups_by(aggregation, DIM_SPINNERS) ? WHOLE_STACK_TABLES
						      : TABLE_BIT(TABLE_STACKS);
}

/* A summed task has its owner's names, so most queries need no vitals. */
static unsigned tables_of_vitals(const struct aggregation *aggregation)
{
	uint64_t wanted = aggregation->vitals & ~OWNER_VITALS;

	if (!groups_by(aggregation, DIM_FILE) && (!wanted || wanted == STEAL_VITAL))
		return wanted ? TABLE_BIT(TABLE_STEAL) : 0;
	if (!wanted)
		return TABLE_BIT(aggregation->vitals ? TABLE_CGROUP_VITALS : TABLE_HOST_VITALS);
	for (enum table_kind kind = TABLE_HOST_VITALS; kind < TABLE_KIND_COUNT; kind++)
		if (!(wanted & ~table_vitals(kind)))
			return TABLE_BIT(kind);
	return NO_TABLE_SERVES;
}

/* Returns the tables that answer all of the query but for its period. */
static unsigned tables_for(const struct selection *selection, unsigned sections,
			   const struct aggregation *aggregation)
{
	if (aggregation->takes_tracks)
		return selection_picks_rows(selection) ? NO_TABLE_SERVES : TABLE_BIT(TABLE_SIGNALS);
	return (sections & SECTION_ROWS ? tables_of_rows(selection, aggregation) : 0) |
	       (sections & SECTION_VITALS ? tables_of_vitals(aggregation) : 0);
}

void block_query_init(struct block_query *query, const struct selection *selection,
		      const struct source_reader *reader)
{
	struct aggregation aggregation = reader->aggregation;

	*query = (struct block_query){ selection, reader, .taker = { reader->profile },
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	query->needs_no_sums = streq(selection->event ?: "", LOCK_WAIT_EVENT);
	/* Traced waits are in no block, but the blocks tell which files need not be opened. */
	if (query->needs_no_sums && !groups_by(&aggregation, DIM_FILE)) {
		query->period = ANY_TIME;
		return;
	}
	query->tables = tables_for(selection, reader->sections, &aggregation);
	if (query->tables != NO_TABLE_SERVES) {
		query->period = aggregation.takes_tracks	    ? SECOND
				: groups_by(&aggregation, DIM_FILE) ? aggregation.file_period
								    : aggregation.period;
		return;
	}
	aggregation.group_by &= ~(DIM_SITE | DIM_PID | DIM_TID | DIM_LIFETIME);
	query->lacks_detail = true;
	query->tables = tables_for(selection, reader->sections, &aggregation);
	if (query->tables == NO_TABLE_SERVES || aggregation.needs_all_detail)
		query->tables = 0;
}

void block_query_free(struct block_query *query)
{
	idmap_free(&query->taker.known);
	idmap_free(&query->frame_matches);
}

int64_t block_query_grain(const struct block_query *query, int64_t piece_length)
{
	bool has_counters = groups_by(&query->reader->aggregation, DIM_COUNTERS);
	int64_t grain = 1;

	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		if (query->tables & TABLE_BIT(kind))
			grain = MAX(grain, (has_counters ? counters_resolution
							 : table_resolution)(kind, piece_length));
	return grain;
}

bool block_query_fits(const struct block_query *query, struct time_span span)
{
	return query->period && query->period % block_query_grain(query, span_length(span)) == 0 &&
	       span.start >= query->selection->span.start && span.end <= query->selection->span.end;
}
