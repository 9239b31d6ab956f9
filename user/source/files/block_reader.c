#include "source/files/block_reader.h"

#include "base/text.h"
#include "source/files/block_sieve.h"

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

int shared_block_open(const char *day, struct time_span span, struct shared_block **opened)
{
	*opened = must_malloc(sizeof(**opened));
	**opened = (struct shared_block){ .holders = 1, .lock = PTHREAD_MUTEX_INITIALIZER };
	return block_open(day, span, &(*opened)->block);
}

struct shared_block *shared_block_hold(struct shared_block *shared)
{
	shared->holders++;
	return shared;
}

void shared_block_release(struct shared_block *shared)
{
	if (--shared->holders)
		return;
	for (int kind = 0; kind < DICTIONARY_COUNT; kind++)
		block_dictionary_free(&shared->dictionaries[kind]);
	block_close(&shared->block);
	free(shared->wanted_stacks);
	free(shared->wanted_series);
	free(shared);
}

void shared_block_report(struct shared_block *shared, name_vec *problems)
{
	if (!shared->is_reported)
		vec_push(problems,
			 must_asprintf("%s is damaged%s", shared->block.path,
				       shared->block.is_thinned
					       ? ", and cannot be made again, since it is thinned"
					       : ". Its minutes or other blocks are read instead. "
						 "`flamelog compact` makes it again"));
	shared->is_reported = true;
}

/* The reader would drop the other rows itself, but only after all their stacks had been copied. */
static void load_dictionaries(struct block_query *query, struct shared_block *shared)
{
	const struct selection *selection = query->selection;

	shared->is_loaded = true;
	shared->error = dictionaries_read(&shared->block, query->tables, shared->dictionaries);
	if (shared->error || query->reader->aggregation.keeps_unselected)
		return;
	shared->wanted_series =
		sieve_series(selection, &shared->dictionaries[SMALL_DICTIONARY].names);
	if (query->tables & WHOLE_STACK_TABLES && (selection->has_pattern || selection->comms.len))
		shared->wanted_stacks =
			sieve_stacks(query, &shared->dictionaries[LARGE_DICTIONARY]);
}

int block_query_load(struct block_query *query, struct shared_block *shared, struct time_span span,
		     struct piece *piece)
{
	pthread_mutex_lock(&shared->lock);
	if (!shared->is_loaded)
		load_dictionaries(query, shared);
	pthread_mutex_unlock(&shared->lock);

	struct piece_request request = { span, query->tables,
					 groups_by(&query->reader->aggregation, DIM_COUNTERS),
					 shared->wanted_stacks, shared->wanted_series };

	/* The spinners have no time within a piece, and share their file with the other stacks. */
	request.without_time =
		query->tables & TABLE_BIT(TABLE_SPINNERS) ||
		(block_query_fits(query, span) && query->period % span_length(span) == 0);

	if (!shared->error && query->tables == TABLES_OF_TASKS &&
	    query->reader->aggregation.keeps_unselected)
		return sieve_read_processes(query, shared, request, piece);
	return shared->error ?: piece_read(&shared->block, shared->dictionaries, &request, piece);
}

/* With TABLE_SPINNERS, the stacks that spin come from there. */
static void drop_spinning(struct piece_table *table)
{
	size_t kept = 0;

	vec_each(row, &table->rows)
		if (!(table->tasks.at[row->task].marks & MARK_SPINS))
			table->rows.at[kept++] = *row;
	table->rows.len = kept;
}

static void move_rows(struct piece_table *table, struct profile *to)
{
	uint32_t site = profile_intern(&to->sites, (struct site){});
	size_t first_counter = to->counter_values.len;
	autovec u32_vec tasks = {};

	vec_each(task, &table->tasks)
		vec_push(&tasks, profile_intern(&to->tasks, *task));
	vec_each(row, &table->rows) {
		row->task = *vec_grow_to(&tasks, row->task);
		row->site = site;
		row->first_counter += first_counter;
	}
	if (!first_counter) {
		SWAP(table->rows, to->rows);
		SWAP(table->counter_values, to->counter_values);
	}
	vec_each(row, &table->rows)
		vec_push(&to->rows, *row);
	vec_each(value, &table->counter_values)
		vec_push(&to->counter_values, *value);
}

void block_query_take(struct block_query *query, struct shared_block *shared,
		      struct recording *recording)
{
	if (query->tables & TABLE_BIT(TABLE_SPINNERS))
		drop_spinning(&recording->tables[TABLE_STACKS]);
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++) {
		struct piece_table *table = &recording->tables[kind];

		if (!(query->tables & TABLE_BIT(kind)))
			continue;
		if (!table_has_rows(kind)) {
			SWAP(table->vitals, query->taker.profile->vitals);
			continue;
		}
		table_translate(table, kind, shared->dictionaries, &query->taker);
		move_rows(table, query->taker.profile);
		SWAP(table->tracks, query->taker.profile->tracks);
		recording->metadata.slice_ns = table->slice_ns;
	}
}
