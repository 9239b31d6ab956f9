#include "ship/clickhouse/agenda.h"

/* A period's last minute takes this long to be finished and sent. */
#define SENDING_TIME (30 * SECOND)
/* Hosts that catch up can keep a period from ever being quiet. */
#define LONGEST_WAIT (10 * MINUTE)
/* This bounds the work of one query. */
#define PERIODS_IN_A_RUN 60

static struct agenda_item *item_at(struct agenda_level *level, int64_t start)
{
	return vec_grow_to(&level->items, dict_add(&level->starts, &start, sizeof(start)));
}

void agenda_note(struct agenda *agenda, int64_t minute)
{
	for (int level = 0; level < UPLOAD_LEVELS; level++) {
		int64_t start = minute - minute % upload_lengths[level];
		struct agenda_item *item = item_at(&agenda->levels[level], start);

		item->start = start;
		item->last_noted = monotonic_now();
		item->due_since = item->is_done ? 0 : item->due_since;
		item->is_done = false;
	}
}

static int compare_times(const void *a, const void *b, void *context)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void free_level(struct agenda_level *level)
{
	dict_free(&level->starts);
	vec_free(&level->items);
}

static void forget_done(struct agenda_level *level)
{
	struct agenda_level kept = {};

	vec_each(item, &level->items)
		if (!item->is_done)
			*item_at(&kept, item->start) = *item;
	free_level(level);
	*level = kept;
}

time_span_vec agenda_due(struct agenda *agenda, int level, int64_t quiet)
{
	int64_t length = upload_lengths[level], now = monotonic_now();
	int64_t until = clock_read(CLOCK_REALTIME) - SENDING_TIME;
	autovec VEC(int64_t) starts = {};
	time_span_vec runs = {};

	forget_done(&agenda->levels[level]);
	vec_each(item, &agenda->levels[level].items) {
		if (item->start + length > until || now < item->next_try)
			continue;
		item->due_since = item->due_since ?: now;
		if (now - item->last_noted >= quiet || now - item->due_since >= LONGEST_WAIT)
			vec_push(&starts, item->start);
	}
	vec_sort(&starts, compare_times, NULL);
	vec_each(start, &starts) {
		if (!runs.len || vec_last(&runs).end != *start || *start % DAY == 0 ||
		    span_length(vec_last(&runs)) == PERIODS_IN_A_RUN * length)
			vec_push(&runs, (struct time_span){ *start });
		vec_last(&runs).end = *start + length;
	}
	return runs;
}

void agenda_settle(struct agenda *agenda, int level, struct time_span run, bool is_done)
{
	for (int64_t start = run.start; start < run.end; start += upload_lengths[level]) {
		struct agenda_item *item = item_at(&agenda->levels[level], start);

		item->is_done = is_done;
		item->next_try = is_done ? 0 : monotonic_now() + LONGEST_WAIT;
	}
}

void agenda_free(struct agenda *agenda)
{
	for (int level = 0; level < UPLOAD_LEVELS; level++)
		free_level(&agenda->levels[level]);
}
