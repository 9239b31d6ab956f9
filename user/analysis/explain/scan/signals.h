/*
 * The first pass of `explain`, called the scan. It measures each rule's signal for every second and
 * every host.
 */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/explain/scan/matcher.h"
#include "base/clock.h"

/* One rule's figures over time. */
struct signal {
	const struct rule *rule;
	char *subject; /* A function, a service, both of those, a cgroup, or "". */
	char *service; /* It is NULL for a signal of the whole host or of a cgroup. */
	/* Its values, their divisors and those of steady minutes, by seconds from the scan's start.
	 */
	struct tracks tracks;
};

struct host_signals {
	char *name;
	float *recorded; /* The share of each second that was recorded. */
	/* The weight of one sample a second, at the lowest sample rate. */
	double cores_a_sample;
	/* A change must be this many times larger to matter on this host. */
	double size_factor;
	/* The same as `recorded` for waits, or NULL, and how often the threads were visited. */
	float *waits_recorded;
	double wait_seconds, wait_rounds;
	struct dict keys;
	VEC(struct signal) signals;
};

struct scan {
	struct row_observer observer;
	int64_t start;
	size_t seconds;
	uint64_t own_ns; /* flamelog's own CPU time, which no signal counts. */
	struct matcher matcher;
	struct dict host_names;
	VEC(struct host_signals) hosts;
};

/* Prepares a scan of the span. To fill it, pass its observer to totals_compute(). */
void scan_init(struct scan *scan, struct time_span span);
void scan_free(struct scan *scan);

/* A time outside the scan gives its nearer end. */
static inline size_t scan_second_at(const struct scan *scan, int64_t time)
{
	return MIN((size_t)(MAX(time - scan->start, 0) / SECOND), scan->seconds);
}

/* Returns the signal of all the CPU time of a mix's service, or NULL. */
const struct signal *signal_of_service(const struct host_signals *host, const struct signal *mix);

/* Writes one value for each second of the scan. A second without enough data gets NAN. */
void signal_spread(const struct scan *scan, const struct host_signals *host,
		   const struct signal *signal, float *values);
/* Raises each second to the value that holds for its whole minute. */
void signal_spread_steady(const struct scan *scan, const struct signal *signal, float *shares);

/* Returns false if the signal is too low throughout to have an episode. This is quick. */
bool signal_may_stand_out(const struct scan *scan, const struct host_signals *host,
			  const struct signal *signal);

/* Returns what one sample adds to a value of the rule's signal, or 0 if that is not sampled. */
double signal_sample_size(const struct host_signals *host, const struct rule *rule);

/* Returns the smallest change that matters for this rule on this host. */
double signal_least_change(const struct host_signals *host, const struct rule *rule);

/* Returns how many seconds of the span the host recorded. */
double host_seconds_recorded(const struct scan *scan, const struct host_signals *host,
			     struct time_span span);
