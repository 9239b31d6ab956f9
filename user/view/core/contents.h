/* What an archive holds, as JSON. */
#pragma once

#include "analysis/stacks/filter_names.h"

void archive_print_json(struct time_span extent, const struct metadata *newest, bool is_growing,
			int64_t lateness, FILE *out);

void filter_names_print_json(const struct filter_names *names, const struct totals *totals,
			     FILE *out);
