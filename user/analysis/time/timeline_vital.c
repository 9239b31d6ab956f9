#include "analysis/time/timeline_vital.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"

static double value_of_vital(const struct vital_total *row)
{
	enum vital_unit unit = vital_families[row->vital].unit;

	if (row->kind == VITAL_IS_LEVEL)
		return level_mean(&row->level) / (unit == UNIT_HUNDREDTHS ? 100 : 1);
	return unit == UNIT_NANOSECONDS ? row->percent : row->per_second;
}

static const char *unit_of_vital(const struct vital_family *family)
{
	static const char *const units[] = {
		[UNIT_NONE] = "",	[UNIT_NANOSECONDS] = "percent",
		[UNIT_BYTES] = "bytes", [UNIT_MEGAHERTZ] = "MHz",
		[UNIT_HUNDREDTHS] = "", [UNIT_MILLICORES] = "millicores",
	};

	return family->kind == VITAL_IS_COUNT && !family->unit ? "events/s" : units[family->unit];
}

/* Returns the name of the row's series, or NULL if its subject does not match. */
static char *name_of_vital(const struct vital_totals *totals, const struct vital_total *row,
			   const char *subjects)
{
	bool has_hosts = dict_count(&totals->periods.hosts) > 1;

	if (subjects && !streq(subjects, row->subject) && fnmatch(subjects, row->subject, 0))
		return NULL;
	return must_asprintf("%s%s%s%s", has_hosts ? row->period->host : "", has_hosts ? " " : "",
			     vital_families[row->vital].scope == OF_CPU &&
					     isdigit((unsigned char)*row->subject)
				     ? "CPU "
				     : "",
			     *row->subject ? row->subject : row->name);
}

void timeline_of_vital(struct timeline *timeline, const struct vital_totals *totals,
		       const char *subjects, size_t limit)
{
	CLEANUP(dict_free) struct dict names = {}, chosen = {};
	autovec weighed_names weighed = {};
	autovec VEC(double) times = {};

	timeline_measure_recorded_time(timeline, &totals->periods.coverage);
	timeline->unfit_slice = totals->periods.unfit_slice;
	vec_each(row, &totals->rows) {
		autofree char *name = name_of_vital(totals, row, subjects);

		if (name)
			vec_grow_to(&weighed, dict_add_text(&names, name))->weight +=
				value_of_vital(row);
	}
	for (uint32_t i = 0; i < weighed.len; i++)
		weighed.at[i].name = dict_key(&names, i);
	vec_sort(&weighed, weighed_names_compare, NULL);
	for (size_t i = 0; i < MIN(weighed.len, limit); i++) {
		dict_add_text(&chosen, weighed.at[i].name);
		vec_push(&timeline->series, timeline_new_series(timeline, weighed.at[i].name));
		for (size_t bucket = 0; bucket < timeline->bucket_count; bucket++)
			vec_last(&timeline->series).values[bucket] = NAN;
	}
	vec_each(row, &totals->rows) {
		autofree char *name = name_of_vital(totals, row, subjects);
		uint32_t number = name ? dict_find_text(&chosen, name) : DICT_MISSING;
		size_t bucket =
			(row->period->recorded.start - timeline->start) / timeline->interval;

		if (number >= timeline->series.len || bucket >= timeline->bucket_count)
			continue;

		struct timeline_series *series = &timeline->series.at[number];
		double *time = vec_grow_to(&times, number), more = (double)row->time;

		snprintf(timeline->unit, sizeof(timeline->unit), "%s",
			 unit_of_vital(&vital_families[row->vital]));
		timeline->vital = vital_families[row->vital].name;
		series->values[bucket] = value_of_vital(row);
		*time += more;
		series->mean += (series->values[bucket] - series->mean) * more / *time;
	}
}

enum grouping timeline_vital_grouping(enum vital vital, bool splits_cpus)
{
	static const enum grouping of_scope[] = { [OF_HOST] = BY_HOST,
						  [OF_CPU] = BY_HOST,
						  [OF_CGROUP] = BY_CGROUP,
						  [OF_PROCESS] = BY_PROCESS,
						  [OF_THREAD] = BY_THREAD };
	enum vital_scope scope = vital_families[vital].scope;

	return scope == OF_CPU && splits_cpus ? BY_CPU : of_scope[scope];
}
