/* The sentences and commands of a finding, which the text and the JSON share. */
#include <math.h>

#include "analysis/locks/likely_locks.h"
#include "base/text.h"
#include "view/core/figures.h"
#include "view/explain/explain.h"

/* Spinning below this share of an episode is not worth a line. */
#define LEAST_SPINNING 0.03

char *episode_title(const struct episode *episode)
{
	return must_asprintf("%s%s%s", episode->rule->title, *episode->subject ? " in " : "",
			     episode->subject);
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
	bool is_growth = rule_sums_stacks(details->episode.rule);

	return must_asprintf("(this time is thinned, so the processes, stacks and vitals come from "
			     "coarser sums of %s%s)",
			     round_duration_text(details->times.grain).text,
			     !is_growth ? ""
			     : span_length(details->times.spans[BESIDE])
				     ? ". The growth is scaled to the episode's length"
				     : ". No calm sum is near, so the stacks are all that ran");
}

name_vec finding_measured(const struct finding *finding)
{
	name_vec lines = {};

	if (finding->cause->trend)
		add_trend(finding->cause->trend, &lines);
	add_spinning(finding, &lines);
	vec_each(effect, &finding->effects) {
		autofree char *name = episode_title(*effect);
		autofree char *title =
			must_asprintf("%s, for %s", name,
				      round_duration_text(span_length((*effect)->window)).text);

		/* The total time in a mode would only repeat the vitals below. */
		if (rule_counts_whole_mode((*effect)->rule))
			continue;
		vec_push(&lines, change_text(title, (*effect)->level, rule_unit((*effect)->rule),
					     (*effect)->usual));
	}

	size_t before_clues = lines.len;

	vec_each(reading, &finding->cause->clues) {
		double during = clue_reading_value(reading, DURING);

		if (during >= 0.01 || (!isnan(during) && streq(reading->clue->unit, "MiB")))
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

static void add_flag(struct buf *command, const char *flag, const char *value)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:@";
	char safe[PATH_MAX];

	text_escape(safe, sizeof(safe), value, strlen(value));
	if (*safe && !safe[strspn(safe, plain)]) {
		buf_printf(command, " %s %s", flag, safe);
		return;
	}
	buf_printf(command, " %s '", flag);
	for (const char *at = safe; *at; at++)
		buf_printf(command, *at == '\'' ? "'\\%c'" : "%c", *at);
	buf_add_char(command, '\'');
}

static void add_source(struct buf *command, const struct explain_report *report)
{
	vec_each(dir, &report->dirs)
		add_flag(command, "--dir", *dir);
	if (report->clickhouse.url)
		add_flag(command, "--clickhouse", report->clickhouse.url);
	if (report->clickhouse.credentials_path)
		add_flag(command, "--credentials", report->clickhouse.credentials_path);
}

static void add_side(struct buf *command, const char *flag, struct time_span span)
{
	buf_printf(command, " %s since=%s %s until=%s", flag, utc_text(span.start, "%FT%TZ").text,
		   flag, utc_text(span.end, "%FT%TZ").text);
}

static void add_trend_flags(struct buf *command, const struct trend *trend)
{
	static const char *const owner_flags[ID_FIELD_COUNT] = { [ID_UNIT] = "--unit",
								 [ID_NAMESPACE] = "--namespace",
								 [ID_CONTAINER] = "--container",
								 [ID_VM] = "--vm" };

	for (int field = 0; field < ID_FIELD_COUNT; field++)
		if (trend->service->owner[field])
			add_flag(command, owner_flags[field], trend->service->owner[field]);
	add_side(command, "--base", trend->before.span);
	add_side(command, "--new", trend->after.span);
}

char *finding_command(const struct explain_report *report, const struct finding *finding)
{
	const struct episode *episode = &finding->cause->episode;
	struct buf command = {};

	buf_printf(&command, "flamelog %s", episode->rule->command);
	add_source(&command, report);
	if (finding->cause->trend) {
		add_trend_flags(&command, finding->cause->trend);
	} else {
		add_flag(&command, "--since", utc_text(episode->window.start, "%FT%TZ").text);
		add_flag(&command, "--until", utc_text(episode->window.end, "%FT%TZ").text);
	}
	if (report->has_many_hosts)
		add_flag(&command, "--host", episode->host->name);
	if (episode->rule->signal == SIGNAL_VITAL_BY_CGROUP)
		add_flag(&command, "--cgroup", episode->subject);
	return command.at;
}

char *outlier_command(const struct explain_report *report, const struct outlier *outlier)
{
	bool is_jump = span_length(outlier->window), is_stolen = streq(outlier->measure, "steal");
	struct time_span span = is_jump ? outlier->window : report->explanation->asked;
	autofree char *new_side = must_asprintf("host=%s", outlier->host);
	struct buf command = {};

	buf_printf(&command, "flamelog %s",
		   is_jump     ? "explain"
		   : is_stolen ? "stat --by cpu"
			       : "diff --base rest");
	add_source(&command, report);
	add_flag(&command, "--since", utc_text(span.start, "%FT%TZ").text);
	add_flag(&command, "--until", utc_text(span.end + SECOND - 1, "%FT%TZ").text);
	if (is_jump || is_stolen)
		add_flag(&command, "--host", outlier->host);
	else
		add_flag(&command, "--new", new_side);
	return command.at;
}
