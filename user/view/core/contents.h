/* Prints what an archive holds, as the JSON of /api/archive and /api/names. */
#pragma once

#include "analysis/stacks/filter_names.h"

struct archive_state {
	struct time_span recorded;
	struct time_span baseline; /* Only a bundle has one. */
	bool is_growing;
	int64_t lateness, now;
};

/* Prints the archive's time range, and the settings of its newest recording. */
void archive_print_json(const struct archive_state *state, const struct metadata *newest,
			FILE *out);

/* Prints the names that the selection can be filtered by. */
void filter_names_print_json(const struct filter_names *names, const struct totals *totals,
			     FILE *out);
