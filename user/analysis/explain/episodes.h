/* Finds episodes, which are runs of seconds in which one signal stands out from its baseline. */
#pragma once

#include "analysis/explain/signals.h"

/* A baseline needs at least this many recorded seconds. */
#define LEAST_BASELINE_SECONDS 5

struct episode {
	const struct rule *rule;
	const struct host_signals *host;
	const char *subject;
	struct time_span window;
	/* From the end of the signal's previous run to the start of its next one. */
	struct time_span alone;
	int64_t peak_at;
	double level, peak, usual; /* These are in the rule's unit. */
	double score;
	/* The number of weaker runs of this signal that were not kept as episodes. */
	size_t other_times;
};

typedef VEC(struct episode) episode_vec;

/* A time in which some signal stood out. It must not serve as the calm time for an episode. */
struct anomaly {
	const struct host_signals *host;
	struct time_span window;
};

struct episodes {
	VEC(struct anomaly) anomalies; /* These include those outside the asked time. */
	episode_vec standing_out;
	/* The last two lists describe whole signals, so their entries have no window. */
	episode_vec routine; /* Signals that rise again and again, all through the scan. */
	episode_vec always_high;
};

struct episode_search {
	const struct scan *scan;
	struct time_span asked;
	struct time_span wanted; /* An episode must overlap this time. */
	/* Leave the asked time out of the baseline, if enough was recorded outside it. */
	bool excludes_asked;
};

/* Searches one signal, and adds its few strongest episodes to `found`. */
void episodes_find(const struct episode_search *search, const struct host_signals *host,
		   const struct signal *signal, struct episodes *found);
void episodes_free(struct episodes *episodes);

/* For vec_sort(). It puts the strongest first. */
int episodes_compare(const void *a, const void *b, void *context);

/* Returns the size of the rise or the fall, as a positive figure in the rule's unit. */
static inline double episode_change(const struct episode *episode)
{
	return episode->rule->is_fall ? episode->usual - episode->level
				      : episode->level - episode->usual;
}
