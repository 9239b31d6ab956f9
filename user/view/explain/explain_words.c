/* The sentences of a finding, which the text and the JSON share. */
#include <math.h>

#include "analysis/locks/likely_locks.h"
#include "base/text.h"
#include "view/core/figures.h"
#include "view/explain/explain.h"

/* Spinning below this share of an episode is not worth a line. */
#define LEAST_SPINNING 0.03
/* Nor is a vital that moved by less than either of these. */
#define LEAST_MOVE 0.05
#define LEAST_RELATIVE_MOVE 0.25

const char *episode_subject(const struct episode *episode)
{
	return episode->hotspot ?: episode->service ?: episode->subject;
}

char *episode_title(const struct episode *episode)
{
	const char *subject = episode_subject(episode);

	return must_asprintf("%s%s%s", episode->rule->title, *subject ? " in " : "", subject);
}

char *finding_size_text(const struct finding *finding)
{
	const struct episode *episode = &finding->cause->episode;
	const struct circumstances *cgroup = &finding->circumstances;
	struct buf text = {};

	if (cgroup->periods > 0)
		buf_printf(&text, "throttled in %.0f%% of periods",
			   100 * cgroup->throttled_periods / cgroup->periods);
	if (cgroup->periods > 0 && cgroup->limit_cores > 0)
		buf_printf(&text, " at a limit of %s cores", figure_text(cgroup->limit_cores).text);
	buf_printf(&text, "%s%s %s%s, against %s usually", text.len ? "; " : "",
		   figure_text(episode->level).text, rule_unit(episode->rule),
		   episode->measure->signal == SIGNAL_MIX ? " in that code" : "",
		   figure_text(episode->usual).text);
	return text.at;
}

char *finding_summary(const struct finding *finding)
{
	const struct details *cause = finding->cause;
	const char *who = cause->trend ? cause->episode.subject : cause->service;
	const struct named_code *asking = finding_asking_code(finding);
	const char *function = asking ? asking->name : finding_function(finding);
	bool names_code = *function && rule_sums_stacks(cause->episode.measure);
	autofree char *size = finding_size_text(finding);

	return must_asprintf("%s%s%s%s%s%s; %.*s", who ?: "", who ? ": " : "",
			     cause->episode.rule->title, names_code ? " (" : "",
			     names_code ? function : "", names_code ? ")" : "",
			     (int)strcspn(size, ";"), size);
}

char *circumstance_text(const struct circumstance *circumstance)
{
	const char *name = circumstance->name, *before = circumstance->before,
		   *after = circumstance->after;

	switch (circumstance->kind) {
	case CIRCUMSTANCE_RESTART:
		return must_asprintf("%s restarted: PID %s took the place of %s", name, after,
				     before);
	case CIRCUMSTANCE_NEW_BUILD:
		return must_asprintf("%s got the build %.12s, after %.12s", name, after, before);
	case CIRCUMSTANCE_NEW_POD:
		return must_asprintf("the pod %s began to run", name);
	case CIRCUMSTANCE_LIMIT:
		return must_asprintf("the CPU limit of %s had gone from %s to %s", name, before,
				     after);
	default:
		return must_strdup("the OOM killer had ended a process on this host");
	}
}

char *checked_text(const struct explanation *explanation)
{
	size_t services = 0;
	bool has_waits = true;

	vec_each(host, &explanation->survey.hosts) {
		services += dict_count(&host->services);
		has_waits &= host->has_waits;
	}
	return must_asprintf("the CPU time%s of %zu service%s, the kernel's locks and memory, CPU "
			     "limits and pressure, and the hardware%s",
			     has_waits ? ", the mix of code and the waits" : " and the mix of code",
			     services, plural(services),
			     has_waits ? "" : ". Waits were not recorded");
}

static char *change_text(const char *what, double during, const char *unit, double usual)
{
	return must_asprintf("%s: %s %s, against %s", what, figure_text(during).text, unit,
			     isnan(usual) ? "n/a" : figure_text(usual).text);
}

static bool is_worth_a_line(const struct finding *finding, struct spin_evidence evidence)
{
	return evidence.cores > 0 && evidence.cores >= LEAST_SPINNING * finding->cause->cores;
}

static void add_spinning(const struct finding *finding, name_vec *lines)
{
	struct spin_evidence spinning = finding_spinning(finding),
			     off = finding_interrupts_off(finding);

	if (is_worth_a_line(finding, spinning))
		vec_push(lines,
			 must_asprintf("spinning (%s): %s cores, most in %s",
				       spin_kind_names[spinning.kind],
				       figure_text(spinning.cores).text, spinning.lock_caller));
	if (is_worth_a_line(finding, off))
		vec_push(lines, must_asprintf("interrupts off: %s cores, most in %s",
					      figure_text(off.cores).text, off.lock_caller));

	const struct wait_group *longest = finding->waits.groups.at;

	if (!longest ||
	    (double)longest->total_ns / SECOND < LEAST_SPINNING * finding->cause->cores *
							 finding->cause->times.seconds[DURING] /
							 finding->cause->times.dilution)
		return;
	vec_push(lines, must_asprintf("traced: %s of waits in %s for %s%s%s (max %s)",
				      duration_text((double)longest->total_ns).text,
				      shares_heaviest(&longest->callers).name, longest->type,
				      *longest->name ? " " : "", longest->name,
				      duration_text((double)longest->longest_ns).text));
}

static char *daily_text(const struct trend *trend)
{
	struct buf text = {};

	buf_add_text(&text, "cores on each day");
	if (trend->hours < HOURS_A_DAY)
		buf_printf(&text, ", in the same %u hour%s", trend->hours, plural(trend->hours));
	buf_add_char(&text, ':');
	for (unsigned day = 0; day < trend->days; day++)
		buf_printf(&text, " %s",
			   isnan(trend->daily[day]) ? "n/a" : figure_text(trend->daily[day]).text);
	return text.at;
}

static void add_trend(const struct trend *trend, name_vec *lines)
{
	if (trend->new_build) {
		vec_push(lines, must_asprintf("old build: %s", trend->old_build));
		vec_push(lines, must_asprintf("new build: %s", trend->new_build));
		vec_push(lines, must_asprintf("%u hours of it, against the same hours on %u days "
					      "before",
					      trend->hours, trend->days));
	} else {
		vec_push(lines, daily_text(trend));
	}
	vec_push(lines, must_asprintf("stacks: the hour from %s, against that from %s",
				      time_text(trend->after.span.start).text,
				      time_text(trend->before.span.start).text));
}

static char *thinning_text(const struct details *details)
{
	bool is_growth = rule_sums_stacks(details->episode.measure);

	return must_asprintf("(this time is thinned, so the processes, stacks and vitals come from "
			     "coarser sums of %s%s)",
			     round_duration_text(details->times.grain).text,
			     !is_growth ? ""
			     : span_length(details->times.spans[BESIDE])
				     ? ". The growth is scaled to the episode's length"
				     : ". No calm sum is near, so the stacks are all that ran");
}

static void add_effect(const struct finding *finding, const struct details *effect, name_vec *lines)
{
	const struct episode *episode = &effect->episode;
	bool is_own = effect->service && streq(effect->service, finding->cause->service ?: "");
	autofree char *name = episode_title(episode);
	autofree char *title = must_asprintf(
		"%s, for %s", name, round_duration_text(span_length(episode->window)).text);

	/* The whole host's figures would only repeat the service's, or the vitals below. */
	if (!episode_is_general(episode) && episode->rule->signal != SIGNAL_SATURATION &&
	    !(is_own && episode_takes_cpu(episode) && !episode->rule->inference))
		vec_push(lines, change_text(title, episode->level, rule_unit(episode->rule),
					    episode->usual));
}

static bool has_moved(const struct clue_reading *reading)
{
	double during = clue_reading_value(reading, DURING),
	       beside = clue_reading_value(reading, BESIDE);

	if (isnan(beside))
		return during >= LEAST_MOVE;
	return fabs(during - beside) >=
	       fmax(LEAST_MOVE, LEAST_RELATIVE_MOVE * fmax(during, beside));
}

name_vec finding_measured(const struct finding *finding)
{
	const struct stall *stall = &finding->cause->stall;
	name_vec lines = {};

	if (finding->cause->trend)
		add_trend(finding->cause->trend, &lines);
	if (stall->threads > 0)
		vec_push(&lines, must_asprintf("%s more threads than usual were idle (%s)",
					       figure_text(stall->threads).text,
					       wait_reason_name(stall->reason)));
	add_spinning(finding, &lines);
	vec_each(effect, &finding->effects)
		add_effect(finding, *effect, &lines);

	size_t before_clues = lines.len;

	vec_each(reading, &finding->cause->clues) {
		double during = clue_reading_value(reading, DURING);

		if (has_moved(reading))
			vec_push(&lines,
				 change_text(reading->clue->name, during, reading->clue->unit,
					     clue_reading_value(reading, BESIDE)));
	}
	if (finding->cause->is_scoped && lines.len > before_clues)
		vec_push(&lines,
			 must_strdup("(these vitals also count tasks that were not sampled)"));
	if (finding->cause->times.grain && !finding->cause->trend)
		vec_push(&lines, thinning_text(finding->cause));
	return lines;
}

name_vec finding_inferred(const struct finding *finding)
{
	struct spin_evidence spinning = finding_spinning(finding);
	const char *lock = lock_likely_wanted_by(spinning.kind, spinning.lock_caller);
	name_vec lines = {};

	if (finding->cause->episode.rule->inference)
		vec_push(&lines, must_strdup(finding->cause->episode.rule->inference));
	if (lock && is_worth_a_line(finding, spinning))
		vec_push(&lines, must_asprintf("The spinning is probably for %s.", lock));
	vec_each(reading, &finding->cause->clues)
		if (reading->clue->if_higher && clue_reading_has_risen(reading))
			vec_push(&lines, must_strdup(reading->clue->if_higher));
	return lines;
}

static char *holder_text(const struct behind *behind)
{
	struct buf text = {};

	buf_printf(&text, "probably %s", behind->id ? "the thread" : "threads");
	if (behind->name)
		buf_printf(&text, " %s", behind->name);
	if (behind->id)
		buf_printf(&text, " (TID %u)", behind->id);
	buf_printf(&text, ", which spent %.0f%% of the time inside that function, most of it ",
		   100 * fmin(behind->amount, 1));
	if (behind->doing.is_wait)
		buf_printf(&text, "waiting (%s)", wait_reason_name(behind->doing.reason));
	else
		buf_add_text(&text, "running");
	buf_printf(&text, " in %s", behind->function);
	return text.at;
}

char *behind_text(const struct behind *behind)
{
	struct buf text = {};

	if (behind->kind == BEHIND_HOLDER)
		return holder_text(behind);
	if (behind->kind == BEHIND_QUOTA)
		return must_asprintf("the CPU quota of %s, or of a cgroup above it", behind->name);
	if (behind->kind == BEHIND_NOTHING)
		return NULL;
	buf_add_text(&text, behind->name);
	if (behind->id)
		buf_printf(&text, " (PID %u)", behind->id);
	if (behind->owner)
		buf_printf(&text, " in %s", behind->owner);
	if (behind->kind == BEHIND_CPU_USER)
		buf_printf(&text, ", which took %s cores more", figure_text(behind->amount).text);
	else
		buf_printf(&text, ", which read and wrote %s MiB a second more",
			   figure_text(behind->amount / (1 << 20)).text);
	return text.at;
}
