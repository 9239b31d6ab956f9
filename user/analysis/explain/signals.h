/* The first reading: each rule's figure, for each second and each host. */
#pragma once

#include "analysis/core/totals.h"
#include "analysis/explain/matcher.h"

struct signal_reading {
	uint32_t second; /* from the scan's start */
	float value, per;
};

struct signal {
	const struct rule *rule;
	char *subject; /* a function, a cgroup, or "" */
	VEC(struct signal_reading) readings;
};

struct host_signals {
	char *name;
	float *recorded;       /* how much of each second was */
	double cores_a_sample; /* at the lowest sample rate */
	double size_factor;    /* by which a change must be larger on this host, to matter */
	struct dict keys;
	VEC(struct signal) signals;
};

struct scan {
	struct row_observer observer;
	int64_t start;
	size_t seconds;
	uint64_t own_ns; /* flamelog's CPU time, which is in no signal */
	struct matcher matcher;
	struct dict host_names;
	VEC(struct host_signals) hosts;
};

/* Give its observer to totals_compute(), for no more than that span. */
void scan_init(struct scan *scan, struct time_span span);
void scan_free(struct scan *scan);

/* One value for each second of the scan, NAN where there is none. */
void signal_spread(const struct scan *scan, const struct host_signals *host,
		   const struct signal *signal, float *values);

double signal_least_change(const struct host_signals *host, const struct rule *rule);
double host_seconds_recorded(const struct scan *scan, const struct host_signals *host,
			     struct time_span span);
