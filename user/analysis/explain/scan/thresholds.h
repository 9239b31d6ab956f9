/* Decides what is usual for one signal, and how far from that it must be to stand out. */
#pragma once

#include "analysis/explain/scan/runs.h"
#include "analysis/explain/scan/signals.h"

struct episode_search {
	const struct scan *scan;
	struct time_span asked;
	/* Leave the asked time out of the baseline, if enough was recorded outside it. */
	bool excludes_asked;
};

struct searched {
	const struct episode_search *search;
	const struct host_signals *host;
	const struct signal *signal;
	float *values, *wholes; /* As in `struct figures`. */
};

/* Returns false if too little was recorded. The rule is the signal's own, or that for its falls. */
bool thresholds_find(const struct searched *searched, const struct rule *rule,
		     struct figures *figures);
