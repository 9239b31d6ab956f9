/*
 * Prints the findings of `flamelog explain`, as text or as JSON. Nothing here is specific to one
 * rule: the rules' own sentences are in analysis/explain/rules.
 */
#pragma once

#include <jansson.h>

#include "analysis/explain/explanation.h"
#include "analysis/explain/outliers.h"

struct explain_report {
	const struct explanation *explanation;
	const struct totals *totals;
	/* The suggested commands repeat its filters, and its source unless that is the default. */
	const struct selection *given;
	bool has_source;
	bool has_many_hosts;
	const struct outliers *outliers;
	size_t outlier_count, hosts_scanned;
};

enum explain_verdict {
	VERDICT_CLEAR,
	VERDICT_SATURATED,
	VERDICT_FINDINGS,
};

static inline enum explain_verdict explain_verdict(const struct explain_report *report)
{
	if (report->explanation->findings.len || report->outliers->list.len)
		return VERDICT_FINDINGS;
	return explanation_is_saturated(report->explanation) ? VERDICT_SATURATED : VERDICT_CLEAR;
}

void explain_print_text(const struct explain_report *report, FILE *out);
void explain_print_json(const struct explain_report *report, FILE *out);

/* Returns a new object, as in the list `findings`. */
json_t *finding_json(const struct explain_report *report, const struct finding *finding);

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

/* Returns the function, service or cgroup in that title, or "". It must not be freed. */
const char *episode_subject(const struct episode *episode);

/* Returns the figure that matters most, such as "0.91 cores, against 0.09 usually". */
char *finding_size_text(const struct finding *finding);

/* Returns all but the time of a finding in one line. */
char *finding_summary(const struct finding *finding);
char *circumstance_text(const struct circumstance *circumstance);

/* Says what was looked at. */
char *checked_text(const struct explanation *explanation);
