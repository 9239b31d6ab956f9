/* What several runs of one command measured: each figure's mean and spread. */
#pragma once

#include "model/metadata.h"
#include "model/ratios.h"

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

/* Finds or adds it. The pointer holds until the next call. */
struct measure *repeats_measure(struct repeats *repeats, const char *name);

/* Ends a run, and adds the ratios that its values give. */
void repeats_end_run(struct repeats *repeats);
void repeats_free(struct repeats *repeats);

struct spread measure_spread(const struct measure *measure);
