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

struct episodes {
	/* Each signal's in order of time, with the weak ones and those outside the wanted time. */
	episode_vec all;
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

/* Sorts the episodes of one signal, and appends the few strongest to `kept`. */
void episodes_keep_strongest(episode_vec *of_signal, episode_vec *kept);

/* Returns the score of a change that lasts so long. `size` is a multiple of the least change. */
double episode_score(const struct rule *rule, double size, double seconds);

/* For vec_sort(). It puts the strongest first. */
int episodes_compare(const void *a, const void *b, void *context);

static inline bool episodes_share_signal(const struct episode *a, const struct episode *b)
{
	return a->host == b->host && a->rule == b->rule && a->subject == b->subject;
}

/* Returns the size of the rise or the fall, as a positive figure in the rule's unit. */
static inline double episode_change(const struct episode *episode)
{
	return episode->rule->is_fall ? episode->usual - episode->level
				      : episode->level - episode->usual;
}
