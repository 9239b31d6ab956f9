/* Finds episodes, which are runs of seconds in which one signal stands out from its baseline. */
#pragma once

#include "analysis/explain/scan/baseline.h"
#include "analysis/explain/scan/thresholds.h"

/* A fall to this share of the usual level is an outage. */
#define OUTAGE_SHARE 0.1

struct episode {
	/* The first names the cause, and the second has the signal. They differ once it is
	 * labelled. */
	const struct rule *rule, *measure;
	const struct host_signals *host;
	const char *subject, *service; /* They are those of the signal. */
	struct time_span window;
	/* From the end of the signal's previous run to the start of its next one. */
	struct time_span alone;
	int64_t peak_at;
	double level, peak, usual; /* These are in the rule's unit. */
	double score;
	bool is_faint;	/* It may be noise, so it counts only if other evidence agrees. */
	int64_t period; /* If it is routine, this is the time from one to the next. Else it is 0. */
	const char *hotspot; /* The function for which it got the label of a hotspot, or NULL. */
	/* The number of weaker runs of this signal that were not kept as episodes. */
	size_t other_times;
};

typedef VEC(struct episode) episode_vec;

/* Both lists are in order of time. */
struct episodes {
	episode_vec all;
	episode_vec falls;   /* Those of the rule's `fall`. */
	double steady_level; /* It is 0 unless the signal is so high all along that it must be
				named. */
};

/* Searches one signal. `found` must be zeroed. */
void episodes_find(const struct episode_search *search, const struct host_signals *host,
		   const struct signal *signal, struct episodes *found);
void episodes_free(struct episodes *episodes);

/* Sorts the episodes of one signal, and appends the few strongest to `kept` and the rest to
 * `weaker`. */
void episodes_keep_strongest(episode_vec *of_signal, episode_vec *kept, episode_vec *weaker);

/* Returns the score of a change that lasts so long. `size` is a multiple of the least change. */
double episode_score(const struct rule *rule, double size, double seconds);

/* For vec_sort(). The first puts the strongest first, and the second the earliest. */
int episodes_compare(const void *a, const void *b, void *context);
int episodes_compare_starts(const void *a, const void *b, void *context);

static inline bool episodes_share_signal(const struct episode *a, const struct episode *b)
{
	return a->host == b->host && a->measure == b->measure && a->subject == b->subject;
}

static inline bool episodes_meet(const struct episode *a, const struct episode *b)
{
	return a->host == b->host && spans_meet(a->window, b->window);
}

/* Returns the size of the rise or the fall, as a positive figure in the rule's unit. */
static inline double episode_change(const struct episode *episode)
{
	return episode->rule->is_fall ? episode->usual - episode->level
				      : episode->level - episode->usual;
}

static inline bool episode_takes_cpu(const struct episode *episode)
{
	return rule_sums_samples(episode->measure) && !episode->measure->is_fall;
}

static inline bool episode_is_service_fall(const struct episode *episode)
{
	return rule_follows_service(episode->measure) && episode->measure->is_fall;
}

/* Returns whether it only repeats, for the whole host, what a service's episode tells better. */
static inline bool episode_is_general(const struct episode *episode)
{
	return episode->measure->is_for_each_function || rule_counts_whole_mode(episode->measure);
}

/* Returns whether the rules say that it is an effect of the other, while both go on. */
static inline bool episode_follows(const struct episode *episode, const struct episode *other)
{
	return name_list_has(episode->rule->follows, other->rule->cause) ||
	       (episode->rule->follows_cpu_use && episode_takes_cpu(other));
}
