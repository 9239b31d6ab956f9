/* Sums a selection by stack, site and who ran it, with every counter. */
#pragma once

#include "analysis/core/totals.h"

enum sample_label {
	/* The first ID_FIELD_COUNT are the owner's. */
	SAMPLE_HOST = ID_FIELD_COUNT,
	SAMPLE_CGROUP,
	SAMPLE_LABEL_COUNT,
};

struct label_set {
	uint32_t strings[SAMPLE_LABEL_COUNT]; /* of the sums' own; 0 for none */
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
	VEC(struct amount) amounts; /* by key, in the event's own weight */
	VEC(u64_vec) counts;	    /* by counter, then by key */
};

void labelled_sums_init(struct labelled_sums *sums);
void labelled_sums_free(struct labelled_sums *sums);
