/*
 * Sums a selection by stack, address and labels, with every counter, as pprof needs it. The labels
 * say who ran the code: the host, the process, the cgroup and its owners.
 */
#pragma once

#include "analysis/core/totals.h"

enum sample_label {
	/* The labels before this one are the values of enum identity_field. */
	SAMPLE_HOST = ID_FIELD_COUNT,
	SAMPLE_CGROUP,
	SAMPLE_LABEL_COUNT,
};

struct label_set {
	/* These are numbers in the sums' `strings`, and 0 means none. */
	uint32_t strings[SAMPLE_LABEL_COUNT];
	uint32_t pid;
};

/* The stack, and the site's module and file, are numbers in the totals' profile. */
struct labelled_key {
	struct site site;
	uint32_t stack, labels;
};

struct labelled_sums {
	struct row_observer observer;
	struct dict strings, label_sets, keys, counter_names;
	/* They are indexed by key, and in the event's own weight. */
	VEC(struct amount) amounts;
	VEC(u64_vec) counts; /* They are indexed by counter, and then by key. */
};

/* Call this, and then pass the observer to totals_compute() to fill the sums. */
void labelled_sums_init(struct labelled_sums *sums);
void labelled_sums_free(struct labelled_sums *sums);
