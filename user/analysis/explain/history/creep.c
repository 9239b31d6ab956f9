/*
 * Finds a service whose CPU time rose from day to day. A day is 24 hours, counted back from the end
 * of the asked time. Load varies with the hour, so all days are measured in the same hours.
 */
#include <math.h>

#include "analysis/explain/history/steady_rise.h"

#define LEAST_RISE 0.2
/* An hour of the day is compared if it was recorded on this share of the recorded days. */
#define COMMON_SHARE 0.75

const struct rule creep_rule = {
	.cause = "creep",
	.title = "Slow creep",
	.least_change = 0.1,
	.severity = 1,
	.inference = "Its work grows each day, as with more traffic, or with a table, a cache or a "
		     "list that keeps growing.",
	.advice = "Check whether its requests grew as much. If not, find what the function walks "
		  "through.",
	.command = "diff",
};

struct fortnight {
	const struct service_hour *hours;
	int64_t first_hour; /* It is negative if less than two weeks were read. */
	int common_hours[HOURS_A_DAY], common_count;
};

static int64_t hour_number(const struct fortnight *fortnight, int day, int hour)
{
	return fortnight->first_hour + (int64_t)day * HOURS_A_DAY + hour;
}

static double cores_at(const struct fortnight *fortnight, int day, int hour)
{
	int64_t number = hour_number(fortnight, day, hour);

	return number < 0 ? NAN : fortnight->hours[number].cores;
}

static void find_common_hours(struct fortnight *fortnight)
{
	int days_of_hour[HOURS_A_DAY] = {}, recorded_days = 0;

	for (int day = 0; day < CREEP_DAYS; day++) {
		bool is_recorded = false;

		for (int hour = 0; hour < HOURS_A_DAY; hour++) {
			days_of_hour[hour] += !isnan(cores_at(fortnight, day, hour));
			is_recorded |= !isnan(cores_at(fortnight, day, hour));
		}
		recorded_days += is_recorded;
	}
	for (int hour = 0; hour < HOURS_A_DAY; hour++)
		if (days_of_hour[hour] >= COMMON_SHARE * recorded_days)
			fortnight->common_hours[fortnight->common_count++] = hour;
}

/* Returns NAN if one of the common hours is missing, or if the service did not run. */
static double cores_on(const struct fortnight *fortnight, int day)
{
	double sum = 0;

	for (int i = 0; i < fortnight->common_count; i++)
		sum += cores_at(fortnight, day, fortnight->common_hours[i]);
	return sum > 0 ? sum / fortnight->common_count : NAN;
}

static void choose_hours(const struct trend_search *search, const struct fortnight *fortnight,
			 struct steady_rise rise, struct trend *trend)
{
	struct hour_pair pairs[HOURS_A_DAY];

	for (int i = 0; i < fortnight->common_count; i++) {
		int hour = fortnight->common_hours[i];

		pairs[i] = (struct hour_pair){ hour_number(fortnight, rise.first, hour),
					       hour_number(fortnight, rise.last, hour),
					       cores_at(fortnight, rise.last, hour) -
						       cores_at(fortnight, rise.first, hour) };
	}
	trend_choose_hours(trend, search->history, pairs, fortnight->common_count);
}

void creep_find(const struct trend_search *search, trend_vec *trends)
{
	const struct service_history *history = search->history;
	int64_t end_hour =
		MIN((search->asked.end - history->start) / HOUR, (int64_t)history->hour_count);
	struct fortnight fortnight = { search->hours,
				       end_hour - (int64_t)CREEP_DAYS * HOURS_A_DAY };
	double daily[CREEP_DAYS];
	struct steady_rise rise;

	find_common_hours(&fortnight);
	for (int day = 0; day < CREEP_DAYS; day++)
		daily[day] = cores_on(&fortnight, day);
	if (!steady_rise_find(daily, &rise) ||
	    rise.to - rise.from <
		    fmax(creep_rule.least_change * search->size_factor, LEAST_RISE * rise.from))
		return;

	struct trend trend = {
		&creep_rule,
		search->service,
		history_span(history, MAX(hour_number(&fortnight, rise.first, 0), 0), end_hour),
		.level = rise.to,
		.peak = rise.to,
		.usual = rise.from,
		.days = CREEP_DAYS - rise.first,
		.hours = fortnight.common_count,
	};

	for (int day = rise.first; day < CREEP_DAYS; day++) {
		trend.daily[day - rise.first] = daily[day];
		trend.peak = fmax(trend.peak, daily[day]);
	}
	choose_hours(search, &fortnight, rise, &trend);
	vec_push(trends, trend);
}
