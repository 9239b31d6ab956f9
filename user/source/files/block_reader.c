#include "source/files/block_reader.h"

#include "source/files/block_sieve.h"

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

	struct piece_request request = { span,
					 query->tables,
					 groups_by(&query->reader->aggregation, DIM_COUNTERS),
					 shared->wanted_stacks,
					 shared->wanted_series,
					 .wants = query->reader->wants_file,
					 .context = query->reader->context };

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
