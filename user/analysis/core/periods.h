/* Cuts a selection's time into the periods of --interval, and numbers the rows of a table. */
#pragma once

#include "analysis/core/coverage.h"

#define MAX_TABLE_ROWS 250000

enum grouping {
	BY_HOST,
	BY_CPU,
	BY_PROCESS,
	BY_THREAD,
	BY_CGROUP,
	BY_CONTAINER,
	BY_POD,
	BY_VM,
	GROUPING_COUNT,
};

extern const char *const grouping_names[GROUPING_COUNT];

/* The identity that makes a cgroup a container, a pod or a virtual machine. */
enum identity_field grouping_owner_field(enum grouping by);

/* Those of the things that it groups by, as a set for struct aggregation. */
uint64_t grouping_vitals(enum grouping by);

struct table_request {
	const struct selection *selection;
	enum grouping by;
	int64_t interval; /* 0 for one period */
	void (*show_progress)(size_t done, size_t total);
	const char *only_vital; /* or NULL */
};

struct period {
	struct time_span recorded; /* its first and last moment */
	int64_t recorded_ns;
	const char *host;
};

struct row_key {
	uint32_t period, name, subject; /* the last two are strings */
};

struct periods {
	int64_t interval;
	struct coverage coverage;
	struct dict strings, hosts, period_keys, row_keys;
	VEC(struct period) all;
	bool has_too_many_rows;
	int64_t unfit_slice; /* that the interval is no multiple of, or 0 */

	/* Of the current file. */
	struct time_span wanted; /* the selection's time, in whole slices */
	uint32_t host;
};

void periods_init(struct periods *periods, const struct table_request *request);
void periods_free(struct periods *periods);

/* What follows is this file's. */
void periods_enter(struct periods *periods, const struct selection *selection,
		   const struct metadata *metadata);

/* The part of the span that is wanted and lies in one period, from its start on. */
struct time_span periods_first_part(const struct periods *periods, struct time_span span);

/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name to declare */
#define periods_each_part(part, periods, span)                                             \
	for (struct time_span part = periods_first_part(periods, span); span_length(part); \
	     part = periods_first_part(periods, (struct time_span){ part.end, (span).end }))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The number of the row for that moment, counting from 0 as they appear. */
uint32_t periods_row(struct periods *periods, int64_t time, uint32_t name, uint32_t subject);

static inline const struct row_key *periods_row_key(const struct periods *periods, uint32_t row)
{
	return dict_key(&periods->row_keys, row);
}

static inline const char *periods_string(const struct periods *periods, uint32_t number)
{
	return dict_key(&periods->strings, number);
}

/* Call it after the last file. The periods' hosts are set then. */
void periods_finish(struct periods *periods);

/* By time, then by host. */
int periods_compare(const struct periods *periods, const struct period *a, const struct period *b);

/* A figure that stands at a level, over time. */
struct level {
	double weighted_sum;
	int64_t time, latest_time;
	uint64_t least, most, latest;
};

void level_add(struct level *level, uint64_t value, struct time_span span);

static inline double level_mean(const struct level *level)
{
	return level->weighted_sum / (double)level->time;
}
