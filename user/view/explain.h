/* What `flamelog explain` prints. */
#pragma once

#include "query/explain/findings.h"

struct explain_report {
	const struct explanation *explanation;
	const struct totals *totals;
	const string_vec *dirs; /* to repeat in the commands; empty for the default */
	bool has_many_hosts;
};

void explain_print_text(const struct explain_report *report, FILE *out);
void explain_print_json(const struct explain_report *report, FILE *out);

/* The parts of a finding that both of those tell in words. The caller frees them. */
name_vec finding_measured(const struct finding *finding);
name_vec finding_inferred(const struct finding *finding);
char *finding_command(const struct explain_report *report, const struct finding *finding);

/* "Spinlock contention", "User-space hotspot in parse". */
char *episode_title(const struct episode *episode);
