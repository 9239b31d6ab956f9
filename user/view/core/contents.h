/* Prints what an archive holds, as the JSON of /api/archive and /api/names. */
#pragma once

#include "analysis/stacks/filter_names.h"

/* Prints the archive's time range, and the settings of its newest recording. */
void archive_print_json(struct time_span extent, const struct metadata *newest, bool is_growing,
			int64_t lateness, FILE *out);

/* Prints the names that the selection can be filtered by. */
void filter_names_print_json(const struct filter_names *names, const struct totals *totals,
			     FILE *out);
