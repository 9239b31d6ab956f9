/* What several runs of one command measured: each figure's mean and spread. */
#pragma once

#include "model/metadata.h"
#include "model/ratios.h"
#include "record/perf/command_counts.h"

struct measure {
	char name[EVENT_NAME_SIZE];
	bool is_time; /* in nanoseconds */
	const struct ratio *ratio;
	VEC(double) values; /* one for each run in which it was counted */
	uint64_t enabled_ns, running_ns;
};

/* All zeroes is empty. */
struct repeats {
	VEC(struct measure) measures;
	size_t runs;
};

struct spread {
	double mean, deviation, least, most; /* NAN where there are too few values */
};

/* Adds one run's times and counts, and the ratios that they give. */
void repeats_add_run(struct repeats *repeats, const event_vec *counters,
		     const struct command_counts *counts);
void repeats_free(struct repeats *repeats);

struct spread measure_spread(const struct measure *measure);
