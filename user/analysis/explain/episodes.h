/* Finds the stretches in which one signal stands out from its own baseline. */
#pragma once

#include "analysis/explain/signals.h"

/* With fewer recorded seconds than this there is no baseline. */
#define LEAST_BASELINE_SECONDS 5

struct episode {
	const struct rule *rule;
	const struct host_signals *host;
	const char *subject;
	struct time_span window;
	struct time_span
		alone; /* from the end of the signal's run before to the start of its next */
	int64_t peak_at;
	double level, peak, usual; /* in the rule's unit */
	double score;
	size_t other_times; /* that the signal stood out, and that are no episode of their own */
};

typedef VEC(struct episode) episode_vec;

struct anomaly {
	const struct host_signals *host;
	struct time_span window;
};

struct episodes {
	VEC(struct anomaly) anomalies; /* all that stood out, also outside the selected time */
	episode_vec standing_out;
	/* These are signals, and have no window. */
	episode_vec routine; /* it stands out again and again, all through the scan */
	episode_vec always_high;
};

struct episode_search {
	const struct scan *scan;
	struct time_span asked;
	struct time_span wanted; /* the time that an episode must touch */
	bool excludes_asked;	 /* from the baseline, if enough was recorded outside */
};

/* Adds the signal's strongest few episodes that are wanted. */
void episodes_find(const struct episode_search *search, const struct host_signals *host,
		   const struct signal *signal, struct episodes *found);
void episodes_free(struct episodes *episodes);

/* The strongest first. */
int episodes_compare(const void *a, const void *b, void *context);

static inline double episode_change(const struct episode *episode)
{
	return episode->rule->is_fall ? episode->usual - episode->level
				      : episode->level - episode->usual;
}
