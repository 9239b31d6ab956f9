/*
 * Prints the findings of `flamelog explain`, as text or as JSON. Nothing here is specific to one
 * rule: the rules' own sentences are in analysis/explain/rules.
 */
#pragma once

#include "analysis/explain/explanation.h"
#include "analysis/explain/outliers.h"

struct explain_report {
	const struct explanation *explanation;
	const struct totals *totals;
	/* The source to repeat in the suggested commands. Both are empty for the default one. */
	string_vec dirs;
	struct http_server clickhouse;
	bool has_many_hosts;
	const struct outliers *outliers;
	size_t outlier_count, hosts_scanned;
};

void explain_print_text(const struct explain_report *report, FILE *out);
void explain_print_json(const struct explain_report *report, FILE *out);

/*
 * The text and the JSON share the calls below, and the caller frees what they return. These two
 * give the lines under "measured" and "inferred".
 */
name_vec finding_measured(const struct finding *finding);
name_vec finding_inferred(const struct finding *finding);

/* Says what the threads waited behind, or returns NULL if that is not known. */
char *behind_text(const struct behind *behind);

/* These return a shell command that looks closer at a finding or at a host. */
char *finding_command(const struct explain_report *report, const struct finding *finding);
char *outlier_command(const struct explain_report *report, const struct outlier *outlier);

/* Returns a title like "Spinlock contention" or "User-space hotspot in parse". */
char *episode_title(const struct episode *episode);
