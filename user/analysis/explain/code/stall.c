#include "analysis/explain/code/stall.h"

#include "analysis/core/services.h"
#include "base/clock.h"
#include "base/text.h"

#define LONGEST_READ MINUTE
#define CALM_TIME (3 * MINUTE)
#define LEAST_CALM_TIME (20 * SECOND)
#define LEAST_THREADS 0.4
/* A place is no news if the threads sleep there for this share as long at other times. */
#define SELDOM 0.5
/* A thread with less CPU time than this share of the mean did not do the work that is missing. */
#define WORKING_SHARE 0.25

enum part {
	PART_BEFORE,
	PART_DURING,
	PART_AFTER,
	PART_COUNT,
};

/* All times are in nanoseconds. */
struct thread {
	double cpu[PART_COUNT], wall[PART_COUNT];
};

struct sleep {
	uint32_t thread, record;
	enum part part;
	enum wait_reason reason;
	double time;
};

struct search {
	const char *service;
	struct time_span minutes; /* Those that hold the fall. */
	struct service_table services;
	struct matcher matcher;
	struct code_table table;
	int64_t recorded[PART_COUNT];
	struct dict tids;
	VEC(struct thread) threads;
	VEC(struct sleep) sleeps;
};

static void search_free(struct search *search)
{
	service_table_free(&search->services);
	matcher_free(&search->matcher);
	code_table_free(&search->table);
	dict_free(&search->tids);
	vec_free(&search->threads);
	vec_free(&search->sleeps);
}

static void add_row(struct search *search, const struct profile *profile, const struct row *row,
		    enum part part)
{
	struct wait_leaf leaf = wait_leaf_of_stack(profile, profile_stack(profile, row->stack));
	uint32_t number = profile_intern(&search->tids, profile_task(profile, row->task)->tid);
	struct thread *thread = vec_grow_to(&search->threads, number);
	double time = (double)row->weight;

	thread->wall[part] += time;
	thread->cpu[part] += leaf.is_wait ? 0 : time;
	if (!leaf.is_wait || leaf.state != WAIT_IDLE)
		return;

	uint32_t record = code_table_add(&search->table, &search->matcher, profile, row->stack);

	vec_push(&search->sleeps, (struct sleep){ number, record, part, leaf.reason, time });
}

static void add_rows(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct search *search = context;
	int64_t minute = filter->metadata->minute;
	enum part part = (minute >= search->minutes.start) + (minute >= search->minutes.end);

	if (streq(filter->metadata->event, PARKED_EVENT))
		vec_each(span, &filter->metadata->spans)
			search->recorded[part] += span_length(*span);
	service_table_enter_file(&search->services);
	vec_each(selected, rows) {
		uint32_t service = service_of_row(&search->services, filter, selected->row);

		if (streq(service_table_name(&search->services, service), search->service))
			add_row(search, filter->profile, selected->row, part);
	}
}

static double least_working(const struct search *search, enum part calm)
{
	double cpu = 0, threads = 0;

	vec_each(thread, &search->threads) {
		cpu += thread->cpu[calm];
		threads += thread->cpu[calm] > 0;
	}
	return WORKING_SHARE * cpu / MAX(threads, 1);
}

/* The sleeps of the fall's minutes, and what the calm time would have given in them. */
struct comparison {
	code_weights usual, during;
	double stopped;
};

/* Each thread is compared with itself, so one that is new or has ended changes nothing. */
static struct comparison compare(const struct search *search, enum part calm, int64_t length)
{
	struct comparison sums = {};
	double least = least_working(search, calm);

	vec_each(sleep, &search->sleeps) {
		const struct thread *thread = &search->threads.at[sleep->thread];
		bool is_usual = sleep->part == calm;

		if (thread->cpu[calm] <= least || (!is_usual && sleep->part != PART_DURING))
			continue;

		double threads = sleep->time / (double)length *
				 (is_usual ? thread->wall[PART_DURING] / thread->wall[calm] : 1);

		*vec_grow_to(is_usual ? &sums.usual : &sums.during, sleep->record) += threads;
		if (sleep->reason == REASON_STOPPED)
			sums.stopped += is_usual ? -threads : threads;
	}
	return sums;
}

static struct stall name_place(const struct code_table *table, struct comparison *sums)
{
	CLEANUP(code_shares_free) struct code_shares code = {};

	code_shares_compute(table, &sums->usual, &sums->during, &code);

	struct named_code place = code.suspect;
	const char *leaf = strrchr(shares_heaviest(&code.stacks).name, ';');

	if (!leaf || place.role < CODE_LIBRARY || place.after - place.before < LEAST_THREADS ||
	    place.before > SELDOM * place.after)
		return (struct stall){};
	code.suspect = (struct named_code){};
	return (struct stall){ wait_leaf_of(leaf + 1).reason, place, place.after - place.before };
}

int stall_find(const struct selection *selection, const struct episode *fall, struct stall *stall)
{
	struct time_span read = { fall->window.start,
				  MIN(fall->window.end, fall->window.start + LONGEST_READ) };
	CLEANUP(search_free) struct search search = { fall->service, span_widen_to(read, MINUTE) };
	const struct row_observer observer = {
		add_rows, &search, { 0, DIM_FILE | DIM_OWNER | DIM_TID }, .needs_owners = true
	};
	const char *host = fall->host->name;
	struct selection wall = *selection;
	CLEANUP(totals_free) struct totals totals;

	wall.span = (struct time_span){ MAX(search.minutes.start - CALM_TIME, 0),
					search.minutes.end + MINUTE };
	wall.hosts = (string_vec){ &host, 1 };
	wall.time = TIME_WALL;
	wall.with_idle = true;
	*stall = (struct stall){};

	int error = totals_compute(
		&(struct totals_request){ &wall, WEIGHT_WALL, .observer = &observer }, &totals);
	enum part calm = search.recorded[PART_BEFORE] >= LEAST_CALM_TIME ? PART_BEFORE : PART_AFTER;

	if (error || search.recorded[calm] < LEAST_CALM_TIME)
		return error;

	struct comparison sums =
		compare(&search, calm, span_length(span_overlap(fall->window, search.minutes)));

	*stall = sums.stopped >= LEAST_THREADS
			 ? (struct stall){ REASON_STOPPED, .threads = sums.stopped }
			 : name_place(&search.table, &sums);
	vec_free(&sums.usual);
	vec_free(&sums.during);
	return 0;
}
