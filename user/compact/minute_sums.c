#include "compact/minute_sums.h"

#include "analysis/explain/scan/minute_signals.h"
#include "base/text.h"
#include "compact/accounting.h"
#include "model/work.h"

/* One of the minute's tasks, and its number in each table when it last had a row there. */
struct minute_task {
	struct task series;
	struct {
		uint32_t marks, number; /* the number plus one */
	} in[TABLE_STEAL];
};

struct adder {
	const struct metadata *metadata;
	struct profile *profile;
	struct recording_sums *sums;
	unsigned tables;
	VEC(struct minute_task) tasks;
};

void stack_summaries_free(struct stack_summaries *summaries)
{
	matcher_free(&summaries->matcher);
	vec_free(&summaries->verdicts);
	vec_free(&summaries->of_stack);
}

static struct stack_summary summarize(struct stack_summaries *summaries, struct profile *profile,
				      uint32_t stack)
{
	struct stack_summary *known = vec_grow_to(&summaries->of_stack, stack);

	if (!known->coarse) {
		uint32_t frames[COARSE_DEPTH];
		uint32_t depth = work_coarse_stack(profile, stack, &summaries->verdicts, frames);

		known->spins = matcher_match(&summaries->matcher, profile, stack).traits.spin;
		known->coarse = 1 + dict_add(&profile->stacks, frames, depth * sizeof(*frames));
	}
	return *known;
}

/* A series keeps its PID only if a note is about that process. */
static void list_tasks(struct adder *adder)
{
	struct profile *profile = adder->profile;
	CLEANUP(owners_free) struct owners owners = {};

	owners_load(&owners, &profile->vitals);
	for (uint32_t number = 0; number < dict_count(&profile->tasks); number++) {
		const struct task *task = profile_task(profile, number);
		struct cgroup_owner owner = owners_find_of_task(&owners, profile, task);
		struct task series = { 0, 0, task->cgroup, task->program,
				       owner_to_string(&owner, profile) };

		vec_each(note, &adder->metadata->notes)
			series.pid = note->pid == task->pid ? task->pid : series.pid;
		vec_push(&adder->tasks, (struct minute_task){ series });
	}
}

static void add_to(struct adder *adder, enum table_kind kind, struct row row, uint32_t stack,
		   uint32_t marks)
{
	struct table_sums *table = &adder->sums->tables[kind];
	struct minute_task *known = vec_grow_to(&adder->tasks, row.task);
	const struct task *recorded = profile_task(adder->profile, row.task);

	if (!(adder->tables & TABLE_BIT(kind)))
		return;
	if (!known->in[kind].number || known->in[kind].marks != marks) {
		struct task task =
			kind == TABLE_SIGNALS ? (struct task){ known->series.pid } : known->series;

		task.pid = kind == TABLE_SPINNERS || kind == TABLE_TASKS ? recorded->pid : task.pid;
		task.tid = kind == TABLE_TASKS ? recorded->tid : 0;
		task.marks = known->in[kind].marks = marks;
		known->in[kind].number = 1 + table_sums_add_task(table, task);
	}
	row.stack = stack;
	row.task = known->in[kind].number - 1;
	table_sums_add_row(table, row,
			   adder->metadata->minute + row.slice * adder->metadata->slice_ns,
			   profile_counters(adder->profile, &row));
}

static void add_signals(struct adder *adder, struct matcher *matcher)
{
	CLEANUP(row_filter_free)
	struct row_filter all = { &(struct selection){}, adder->profile, adder->metadata };
	struct table_sums *sums = &adder->sums->tables[TABLE_SIGNALS];
	CLEANUP(tracks_free) struct tracks tracks = {};
	autovec selected_rows rows = {};

	if (!(adder->tables & TABLE_BIT(TABLE_SIGNALS)) ||
	    !(streq(adder->metadata->unit, UNIT_OF_TIME) ||
	      (metadata_is_of_waits(adder->metadata) && streq(adder->metadata->event, WAIT_EVENT))))
		return;
	vec_each(row, &adder->profile->rows)
		vec_push(&rows, (struct selected_row){ row, { row->samples, row->weight } });
	owners_load(&all.owners, &adder->profile->vitals);
	minute_signals_measure(matcher, &all, &rows, &tracks);
	tracks_copy(&sums->table.tracks, &tracks,
		    (adder->metadata->minute - sums->span.start) / SECOND);
}

void piece_sums_add_minute(struct piece_sums *sums, const struct metadata *metadata,
			   struct profile *profile, struct stack_summaries *summaries)
{
	struct adder adder = { metadata, profile, piece_sums_enter(sums, metadata), sums->tables };
	CLEANUP(accounting_free) struct accounting accounting;

	accounting_init(&accounting, profile);
	list_tasks(&adder);
	vec_each(row, &profile->rows) {
		struct stack_summary stack = summarize(summaries, profile, row->stack);
		int64_t start = metadata->minute + row->slice * metadata->slice_ns;
		uint32_t marks =
			accounting_marks(&accounting, row->task,
					 (struct time_span){ start, start + metadata->slice_ns });

		add_to(&adder, TABLE_STACKS, *row, row->stack, stack.spins ? MARK_SPINS : 0);
		if (stack.spins)
			add_to(&adder, TABLE_SPINNERS, *row, row->stack, 0);
		add_to(&adder, TABLE_COARSE, *row, stack.coarse - 1,
		       marks & ~(MARK_PROCESS_ACCOUNTED | MARK_THREAD_ACCOUNTED));
		add_to(&adder, TABLE_TASKS, *row, stack.coarse - 1, marks);
		add_to(&adder, TABLE_SIGNALS, *row, stack.coarse - 1, 0);
	}
	add_signals(&adder, &summaries->matcher);
	for (enum table_kind kind = TABLE_STEAL; kind < TABLE_KIND_COUNT; kind++)
		if (sums->tables & TABLE_BIT(kind))
			table_sums_add_vitals(&adder.sums->tables[kind], &profile->vitals);
	piece_sums_trim(sums);
	vec_free(&adder.tasks);
}
