/* Collects the times and counts of `stat --repeat`, and gives each one's mean and spread. */
#pragma once

#include "model/metadata.h"
#include "model/ratios.h"
#include "record/perf/command_counts.h"

struct measure {
	char name[EVENT_NAME_SIZE];
	bool is_time; /* The values are nanoseconds. */
	const struct ratio *ratio;
	VEC(double) values; /* There is one for each run in which it was counted. */
	uint64_t enabled_ns, running_ns;
};

/* A zeroed struct is empty and ready for use. */
struct repeats {
	VEC(struct measure) measures;
	size_t runs;
};

struct spread {
	double mean, deviation, least, most; /* Each is NAN if there are too few values. */
};

/* Adds one run's times and counts, and the ratios that they give. */
void repeats_add_run(struct repeats *repeats, const event_vec *counters,
		     const struct command_counts *counts);
void repeats_free(struct repeats *repeats);

/* Returns the mean, the sample standard deviation and the range of a measure's values. */
struct spread measure_spread(const struct measure *measure);
