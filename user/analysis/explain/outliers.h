/*
 * Takes a quick look at many hosts, to find those that differ from the others or from their own
 * past. It reads only coarse sums, so it works on a fleet that is too large to scan.
 */
#pragma once

#include "analysis/core/totals.h"

struct outlier {
	const char *host;
	const char *measure;   /* "user", "kernel", "irq", "guest" or "steal". */
	double percent, usual; /* Both are percentages of the host's CPUs. */
	/* When it differed from its own past. It is empty if the host differs from its peers. */
	struct time_span window;
	uint64_t samples; /* The host's samples in the scanned time. */
};

struct outliers {
	struct totals totals; /* They cover the asked time, with coarse stacks. */
	struct dict hosts;
	uint64_t samples;	  /* All hosts' samples in the scanned time. */
	VEC(struct outlier) list; /* Each host is listed once, the largest excess first. */
};

/*
 * Finds the outliers in the asked time. The request's own time must hold both that and its
 * baseline. Returns 0 or SOURCE_FAILED. Free the result either way.
 */
MUST_CHECK int outliers_compute(const struct totals_request *request, struct time_span asked,
				struct outliers *outliers);
void outliers_free(struct outliers *outliers);

/* Returns whether there is only one host, or so few samples that every host can be scanned. */
bool outliers_can_scan_all(const struct outliers *outliers);

/* Replaces `hosts` with the largest outliers that fit in one scan, at most `limit` of them. */
void outliers_choose_hosts(const struct outliers *outliers, size_t limit, string_vec *hosts);
