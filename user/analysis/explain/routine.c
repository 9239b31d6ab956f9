#include "analysis/explain/routine.h"

#include "base/text.h"

/* Waits and vitals start a little early and end a little late. */
#define BLUR (3 * SECOND)
#define CLEARLY_MORE 1.5
/* A service's total is the plainer figure, so one of its functions must beat it by this factor. */
#define BETTER_BY 1.2
/* On full CPUs the run queue has no steady length, and swings for up to this long by itself. */
#define LONGEST_SWING (30 * SECOND)
/* A swing that is spread over several servers shows only in their clients, for up to this long. */
#define LONGEST_SWING_OF_CLIENTS (5 * SECOND)

static bool are_of_one_service(const struct episode *a, const struct episode *b)
{
	return a->service && b->service && streq(a->service, b->service);
}

static bool lies_mostly_in(const struct episode *episode, const struct episode *source)
{
	struct time_span reach = { source->window.start - BLUR, source->window.end + BLUR };

	return episode->host == source->host &&
	       CLEARLY_MORE * (double)span_length(span_overlap(episode->window, reach)) >=
		       (double)span_length(episode->window);
}

/* The clients of a service that waits have to wait too. */
static bool waits_because_of(const struct episode *episode, const struct episode *source)
{
	return episode->rule->signal == SIGNAL_WAITS && episode_follows(episode, source);
}

static bool is_echo(const struct episode *episode, const struct episode *source)
{
	bool is_no_larger = episode_change(episode) <= CLEARLY_MORE * episode_change(source);
	/* A job may slow its neighbours down, but an outage must have a rhythm of its own. */
	bool is_outage =
		episode->measure->is_fall && episode->level <= OUTAGE_SHARE * episode->usual;

	if (is_outage || !lies_mostly_in(episode, source))
		return false;
	/* Of two that wait for a peer, either may be the client. */
	if (!episode_takes_cpu(source))
		return waits_because_of(episode, source) && !rule_waits_for_peers(source->rule);
	return episode_follows(episode, source) || (is_no_larger && episode_is_general(episode));
}

/* Episodes by their starts, so that those near a time are found without a look at all. */
struct neighbours {
	episode_vec list;
	VEC(int64_t) reach; /* The latest end among each and those before it. */
};

static void neighbours_free(struct neighbours *neighbours)
{
	vec_free(&neighbours->list);
	vec_free(&neighbours->reach);
}

static struct neighbours neighbours_of(const episode_vec *episodes)
{
	struct neighbours all = {};
	int64_t reach = 0;

	vec_each(episode, episodes)
		vec_push(&all.list, *episode);
	vec_sort(&all.list, episodes_compare_starts, NULL);
	vec_each(episode, &all.list)
		vec_push(&all.reach, reach = MAX(reach, episode->window.end));
	return all;
}

typedef bool episode_test(const struct episode *episode, const struct episode *other);

static bool has_neighbour(const struct neighbours *all, const struct episode *episode,
			  episode_test *fits)
{
	size_t low = 0;

	for (size_t high = all->list.len; low < high;) {
		size_t middle = (low + high) / 2;

		if (all->reach.at[middle] + BLUR <= episode->window.start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < all->list.len && all->list.at[low].window.start - BLUR < episode->window.end;
	     low++)
		if (fits(episode, &all->list.at[low]))
			return true;
	return false;
}

static void drop_beside(episode_vec *episodes, const episode_vec *others, episode_test *fits)
{
	CLEANUP(neighbours_free) struct neighbours all = neighbours_of(others);
	size_t kept = 0;

	vec_each(episode, episodes)
		if (!has_neighbour(&all, episode, fits))
			episodes->at[kept++] = *episode;
	episodes->len = kept;
}

void episodes_drop_echoes(episode_vec *episodes, const episode_vec *set_aside)
{
	drop_beside(episodes, set_aside, is_echo);
}

static bool has_waiting_clients(const struct episode *fall, const struct episode *other)
{
	return rule_waits_for_peers(other->rule) && !are_of_one_service(fall, other) &&
	       lies_mostly_in(fall, other);
}

void episodes_add_faint(episode_vec *episodes, const struct survey *survey)
{
	CLEANUP(neighbours_free) struct neighbours all = neighbours_of(episodes);

	vec_each(host, &survey->hosts)
		vec_each(signal, &host->signals)
			vec_each(fall, &signal->faint)
				if (has_neighbour(&all, fall, has_waiting_clients))
					vec_push(episodes, *fall);
}

static double twin_score(const struct episode *episode)
{
	return episode->score / episode->measure->severity /
	       (episode->measure->signal == SIGNAL_MIX ? BETTER_BY : 1);
}

static bool is_weaker_twin(const struct episode *episode, const struct episode *other)
{
	int64_t shared = span_length(span_overlap(episode->window, other->window));

	return episode->host == other->host && episode_takes_cpu(episode) &&
	       episode_takes_cpu(other) && are_of_one_service(episode, other) &&
	       2 * shared >= span_length(episode->window) &&
	       (4 * span_length(episode->window) >= span_length(other->window)) &&
	       (COMPARE(twin_score(other), twin_score(episode))
			?: strcmp(other->subject, episode->subject)) > 0;
}

void episodes_drop_twins(episode_vec *episodes)
{
	drop_beside(episodes, episodes, is_weaker_twin);
}

/* A job goes by its service, and not by each figure of the host that it moves. */
static bool is_told_by(const struct episode *episode, const struct episode *other)
{
	return rule_follows_service(other->measure) && !rule_follows_service(episode->measure) &&
	       (is_echo(episode, other) ||
		(episode->period == other->period && spans_meet(episode->window, other->window)));
}

static void name_job(const struct episode *episode, left_out_vec *routine)
{
	vec_each(job, routine) {
		if (!episodes_share_signal(&job->episode, episode) &&
		    !(job->episode.host == episode->host &&
		      are_of_one_service(&job->episode, episode)))
			continue;
		job->episode.other_times++;
		job->episode.period = MIN(job->episode.period, episode->period);
		return;
	}
	vec_push(routine, (struct left_out){ *episode, 1, 1 });
}

void routine_set_aside(episode_vec *episodes, left_out_vec *routine)
{
	autovec episode_vec regular = {};
	size_t kept = 0;

	vec_each(episode, episodes) {
		if (episode->period)
			vec_push(&regular, *episode);
		else
			episodes->at[kept++] = *episode;
	}
	episodes->len = kept;
	episodes_drop_echoes(episodes, &regular);
	episodes_drop_twins(&regular);
	drop_beside(&regular, &regular, is_told_by);
	vec_each(episode, &regular)
		name_job(episode, routine);
}

static bool is_swing(const struct episode *episode, const left_out_vec *always_high)
{
	const struct rule *rule = episode->rule;
	int64_t longest = rule->behind == BEHIND_CPU_USER ? LONGEST_SWING
			  : rule_waits_for_peers(rule)	  ? LONGEST_SWING_OF_CLIENTS
							  : 0;

	if (span_length(episode->window) > longest)
		return false;
	vec_each(steady, always_high)
		if (steady->episode.rule->signal == SIGNAL_SATURATION &&
		    steady->episode.host == episode->host)
			return true;
	return false;
}

static bool is_part_of_swing(const struct episode *episode, const struct episode *swing)
{
	return (episodes_share_signal(episode, swing) || waits_because_of(episode, swing)) &&
	       lies_mostly_in(episode, swing);
}

size_t routine_drop_swings(episode_vec *episodes, const left_out_vec *always_high,
			   struct time_span asked)
{
	autovec episode_vec swings = {}, others = {};
	size_t count = 0;

	vec_each(episode, episodes) {
		episode_vec *list = is_swing(episode, always_high) ? &swings : &others;

		vec_push(list, *episode);
	}
	drop_beside(&others, &swings, is_part_of_swing);
	drop_beside(&swings, &others, episodes_meet);
	drop_beside(episodes, &swings, is_part_of_swing);
	vec_each(swing, &swings)
		count += spans_meet(swing->window, asked);
	return count;
}
