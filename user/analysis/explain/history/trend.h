/* A trend is a rise in a service's CPU time that shows only against earlier days. */
#pragma once

#include "analysis/explain/history/service_history.h"
#include "analysis/explain/rules/rule.h"

#define HOURS_A_DAY 24
#define DAYS_A_WEEK 7
#define CREEP_DAYS 14

struct compared_hour {
	struct time_span span;
	double seconds; /* How many of them were recorded. */
};

struct trend {
	const struct rule *rule;
	const struct service *service;
	struct time_span window;
	int64_t start_blur; /* A new build's start is known to a minute, or to a sum this long. */
	double level, peak, usual; /* These are in cores. */
	/* Two hours at the same time of day, whose stacks show what grew. */
	struct compared_hour before, after;
	unsigned days, hours;	  /* It was measured on so many days, in so many hours of each. */
	double daily[CREEP_DAYS]; /* A creep's cores on each day of its window, or NAN. */
	const char *old_build, *new_build; /* They are NULL in a creep. */
};

typedef VEC(struct trend) trend_vec;

/* These two are no rows of the table of rules, since they follow no signal. */
extern const struct rule creep_rule, new_build_rule;

struct trend_search {
	const struct service_history *history;
	const struct service *service;
	const struct service_hour *hours;
	struct time_span asked;
	double size_factor; /* A change must be this many times larger to matter on this host. */
};

/* Adds a trend if the service rose steadily in the two weeks up to the end of the asked time. */
void creep_find(const struct trend_search *search, trend_vec *trends);

/* Adds a trend for each costlier build that came in the asked time, as far as hours tell. */
void new_builds_find(const struct trend_search *search, trend_vec *trends);

/*
 * Finds the minute in which a new build took over, and starts the trend's window there. Returns 0
 * or SOURCE_FAILED.
 */
MUST_CHECK int new_build_find_start(const struct totals_request *request, struct trend *trend);

/* Two hours that could show a trend's stacks, and how many cores the later one has more. */
struct hour_pair {
	size_t before, after;
	double growth;
};

/* Gives the trend the pair that is most typical of the growth. It sorts the pairs. */
void trend_choose_hours(struct trend *trend, const struct service_history *history,
			struct hour_pair *pairs, size_t count);

/* Returns the median, or NAN if there are no values. It sorts them. */
double median_of(double *values, size_t count);
