/*
 * Cuts a selection's time into the periods of --interval, one series of them for each host, and
 * numbers the rows of a table over those periods. `stat` and its --vitals share this.
 */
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

/* Returns the identity field that marks a cgroup as a container, a pod or a virtual machine. */
enum identity_field grouping_owner_field(enum grouping by);

/* Returns the set of vitals that a table with this grouping reads, for struct aggregation. */
uint64_t grouping_vitals(enum grouping by);

struct table_request {
	const struct selection *selection;
	enum grouping by;
	int64_t interval; /* 0 makes the whole time one period. */
	void (*show_progress)(size_t done, size_t total);
	const char *only_vital; /* The one vital to read, or NULL for all. */
};

struct period {
	struct time_span recorded; /* From its first recorded moment to its last. */
	int64_t recorded_ns;
	const char *host;
};

struct row_key {
	uint32_t period, name, subject; /* The last two are numbers for periods_string(). */
};

struct periods {
	int64_t interval;
	struct coverage coverage;
	struct dict strings, hosts, period_keys, row_keys;
	VEC(struct period) all;
	bool has_too_many_rows;
	/* The length of a slice that does not divide the interval, or 0 if all do. */
	int64_t unfit_slice;

	/* These two describe the current file. */
	struct time_span wanted; /* The selection's time, rounded to whole slices. */
	uint32_t host;
};

void periods_init(struct periods *periods, const struct table_request *request);
void periods_free(struct periods *periods);

/* Starts a file. The calls that follow are about its host. */
void periods_enter(struct periods *periods, const struct selection *selection,
		   const struct metadata *metadata);

/* Counts the time that the current file has recorded. Call it for only one of a recording's events.
 */
void periods_count_time(struct periods *periods, const struct selection *selection,
			const struct metadata *metadata);

/* Returns the first stretch of the span that is selected and lies within one period. */
struct time_span periods_first_part(const struct periods *periods, struct time_span span);

/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name to declare */
#define periods_each_part(part, periods, span)                                             \
	for (struct time_span part = periods_first_part(periods, span); span_length(part); \
	     part = periods_first_part(periods, (struct time_span){ part.end, (span).end }))
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Returns the number of the row for that moment, name and subject. Rows are numbered from 0 as they
 * appear. Past MAX_TABLE_ROWS it sets `has_too_many_rows` and returns 0.
 */
uint32_t periods_row(struct periods *periods, int64_t time, uint32_t name, uint32_t subject);

static inline const struct row_key *periods_row_key(const struct periods *periods, uint32_t row)
{
	return dict_key(&periods->row_keys, row);
}

static inline const char *periods_string(const struct periods *periods, uint32_t number)
{
	return dict_key(&periods->strings, number);
}

/* Sets each period's `host`. Call it after the last file. */
void periods_finish(struct periods *periods);

/* Orders periods by time, and then by host. */
int periods_compare(const struct periods *periods, const struct period *a, const struct period *b);

/* Summarizes a gauge, such as memory in use, over time. A zeroed struct is empty. */
struct level {
	double weighted_sum;
	int64_t time, latest_time;
	uint64_t least, most, latest;
};

/* Adds the part `span` of a point. */
void level_add(struct level *level, const struct vitals *vitals, const struct point *point,
	       struct time_span span);

/* Returns the mean, weighted by time. */
static inline double level_mean(const struct level *level)
{
	return level->weighted_sum / (double)level->time;
}
