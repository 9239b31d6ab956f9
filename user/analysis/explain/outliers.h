/* A quick look at many hosts: which differ from the others, and which from their own past. */
#pragma once

#include "analysis/core/totals.h"

struct outlier {
	const char *host;
	const char *measure;	 /* "user", "kernel", "irq", "guest" or "steal" */
	double percent, usual;	 /* of its CPUs */
	struct time_span window; /* of no length if it differs from the median host */
	uint64_t samples;	 /* that the host has in the scanned time */
};

struct outliers {
	struct totals totals; /* of the selected time, with coarse stacks */
	struct dict hosts;
	uint64_t samples;	  /* in the scanned time */
	VEC(struct outlier) list; /* each host once, the largest excess first */
};

/* The request's time is the scanned one, which holds the selected time and its baseline. */
MUST_CHECK int outliers_compute(const struct totals_request *request, struct time_span asked,
				struct outliers *outliers);
void outliers_free(struct outliers *outliers);

/* Returns whether there is only one host, or so few samples that every host can be scanned. */
bool outliers_can_scan_all(const struct outliers *outliers);

/* Replaces `hosts` with the largest outliers that fit in one scan, at most `limit` of them. */
void outliers_choose_hosts(const struct outliers *outliers, size_t limit, string_vec *hosts);
