#include "analysis/explain/labels.h"

#include <math.h>

#include "base/clock.h"

#define MOSTLY 0.5
#define STORM_SHARE 0.3
#define BORNE_OUT 0.4
#define HARDLY_BEFORE 0.02
/* A function's share of its service must grow by this much for the mix to have changed. */
#define CHANGED_MIX 0.3
/* A rise is not of the usual work if this much of it is other work. */
#define NEW_PART 0.33
#define LONGEST_WOBBLE (8 * SECOND)

/* Returns the share of the new level that was not there before. */
static double rise_of(const struct code_shares *code)
{
	return code->after > 0 ? 1 - code->before / code->after : 0;
}

/* New work that is spread over many paths shows only in the share that the old work loses. */
static bool is_diluted(const struct code_shares *code)
{
	return code->lost_share >= NEW_PART * fmax(rise_of(code), CHANGED_MIX);
}

/* A small rise cannot move any share that far, even if all of it is in new code. */
static bool has_changed_mix(const struct code_shares *code)
{
	double rise = rise_of(code);

	return code->shift >= CHANGED_MIX || (rise >= CHANGED_MIX && code->shift >= MOSTLY * rise);
}

static bool has_shape(const struct details *details, enum change_shape shape)
{
	const struct code_shares *code = &details->code;
	bool is_compared = details->times.seconds[BESIDE] > 0;
	bool is_new = code->before <= HARDLY_BEFORE * code->after;

	switch (shape) {
	case SHAPE_STOPPED:
		return code->before <= OUTAGE_SHARE * code->after;
	case SHAPE_FROZEN:
		return details->stall.reason == REASON_STOPPED;
	case SHAPE_STALLED:
		return details->stall.place.name;
	case SHAPE_NEW:
		return is_compared && is_new;
	case SHAPE_SAME_MIX:
		return is_compared && !is_new && !has_changed_mix(code) && !is_diluted(code);
	default:
		return is_compared && has_changed_mix(code);
	}
}

static bool has_telling_threads(const struct details *details, const struct rule *rule)
{
	return rule->telling_threads &&
	       (double)details->thread_count >=
		       rule->telling_threads * details->times.seconds[DURING];
}

static bool fits(const struct details *details, size_t number)
{
	const struct rule *rule = rules[number];
	const struct code_shares *code = &details->code;

	if (rule->is_fall != details->episode.measure->is_fall)
		return false;
	if (rule->shape)
		return has_shape(details, rule->shape);
	/* A storm brings other work with it, as a fork brings page faults. */
	if (rule->signal == SIGNAL_SAMPLES && rule->least_share <= STORM_SHARE / 2 &&
	    rule->least_share > 0)
		return code->of_rule[number] > code->growth * (has_telling_threads(details, rule)
								       ? rule->least_share
								       : STORM_SHARE);
	return (rule->is_for_each_function ? shares_heaviest(&code->user_leaves).weight
					   : code->of_rule[number]) > MOSTLY * code->growth;
}

/* Requests bunch up now and then, and with no new code nothing tells a small rise from that. */
static bool is_wobble(const struct episode *episode)
{
	return episode->rule->shape == SHAPE_SAME_MIX &&
	       span_length(episode->window) < LONGEST_WOBBLE &&
	       episode_change(episode) < signal_least_change(episode->host, episode->measure);
}

bool details_label(struct details *details)
{
	struct episode *episode = &details->episode;

	if (!rule_follows_service(episode->measure))
		return true;
	if (episode->is_faint && details->stall.threads == 0)
		return false;
	if (!details->times.grain && details->code.growth < BORNE_OUT * episode_change(episode))
		return false;
	for (size_t number = 0; number < rule_count; number++) {
		if (!fits(details, number))
			continue;
		episode->rule = rules[number];
		episode->score *= episode->rule->severity / episode->measure->severity;
		details->rule_number = number;
		if (episode->rule->is_for_each_function)
			episode->hotspot = shares_heaviest(&details->code.user_leaves).name;
		break;
	}
	return !is_wobble(episode);
}
