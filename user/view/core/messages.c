#include "view/core/messages.h"

#include "base/text.h"

char *source_text(const struct selection *selection)
{
	struct buf text = {};

	buf_add_text(&text, selection->clickhouse.url ?: "");
	vec_each(dir, &selection->dirs)
		buf_printf(&text, "%s%s", text.len ? ", " : "", *dir);
	return text.at;
}

char *name_set_text(const struct dict *names)
{
	struct buf text = {};

	for (uint32_t i = 0; i < dict_count(names); i++)
		buf_printf(&text, "%s%s", i ? ", " : "", (const char *)dict_key(names, i));
	return text.at;
}

const char *why_no_such_time(const struct totals *totals)
{
	if (totals->time == TIME_CPU || !*totals->unit)
		return NULL;
	if (!totals->waits_recorded_ns)
		return NO_WAITS_RECORDED;
	return totals->time == TIME_WALL && !streq(totals->unit, UNIT_OF_TIME)
		       ? "wall time needs CPU time, and this is a profile of another event. Try "
			 "--time wait"
		       : NULL;
}

char *why_no_samples(const struct selection *selection, const struct totals *totals)
{
	const struct coverage *coverage = &totals->coverage;
	autofree char *others = name_set_text(&totals->other_events);

	if (totals->waits_recorded_ns && selection->time != TIME_CPU && !selection->with_idle)
		return must_asprintf("no %sthread was %s in that time; --idle adds those that "
				     "waited for work",
				     selection_has_filters(selection) ? "selected " : "",
				     selection->time == TIME_WAIT ? "blocked"
								  : "running or blocked");
	if (others && !coverage->minutes.slice_ns)
		return must_asprintf("'%s' was not sampled in that time; --event can be %s",
				     totals->event, others);
	if (selection_has_filters(selection) && coverage->source.files_read)
		return must_strdup("no samples match the selection");
	if (coverage_has_time(coverage) && !streq(coverage->minutes.unit, UNIT_OF_TIME))
		return must_asprintf("no samples of %s in that time", totals->event);
	return must_asprintf("no samples in that time%s",
			     coverage_has_time(coverage) ? ": what was recorded used no CPU" : "");
}

char *why_no_weight(const struct totals *totals, const char *weight)
{
	autofree char *counters = name_set_text(&totals->counter_names);
	const char *reason = "it was not recorded";

	vec_each(counter, &totals->coverage.minutes.uncounted)
		if (!strcasecmp(counter->name, weight))
			reason = counter->reason;
	return must_asprintf("%s is n/a: %s. --weight can be %s, " WEIGHT_SAMPLES "%s%s", weight,
			     reason, totals_own_weight(totals), counters ? ", " : "",
			     counters ?: "");
}

const char *idle_note(enum time_kind time)
{
	return time == TIME_WAIT
		       ? "This is blocked time. --idle adds the time spent waiting for work."
		       : "Threads that are parked, and only wait for work, are left out. --idle "
			 "adds them.";
}
