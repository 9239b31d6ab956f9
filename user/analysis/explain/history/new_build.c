/*
 * Finds a build that takes more CPU time than the service took in the same hours of the week
 * before. The hours before the change are compared too, so that a busy day is not blamed on it.
 */
#include <math.h>

#include "analysis/explain/history/trend.h"
#include "base/text.h"

/* The hour of the change never counts, since a new process is often busy warming up. */
#define LEAST_HOURS 2
#define HOURS_BEFORE 6
#define LEAST_DAYS 2
#define LEAST_RATIO 1.25
/* By this ratio it must also beat each earlier day, and the rise that came before the change. */
#define CLEAR_RATIO 1.1
#define RISEN_SHARE 0.66

const struct rule new_build_rule = {
	.cause = "new-build",
	.title = "Costlier new build",
	.least_change = 0.1,
	.severity = 1.5,
	.inference = "The new build does more work, or its settings changed with it.",
	.advice = "Check what the release changed in that function, or roll it back.",
	.command = "diff",
};

/* Some hours against the same hours of the days before. */
struct comparison {
	double level, usual, peak; /* The usual level is of each hour's median. */
	double least_ratio;	   /* This is against the busiest of the days. */
	unsigned days, risen_hours;
	size_t count;
	struct hour_pair pairs[HOURS_A_DAY];
};

static double cores_days_before(const struct service_hour *hours, size_t hour, size_t days)
{
	return hour >= days * HOURS_A_DAY ? hours[hour - days * HOURS_A_DAY].cores : NAN;
}

/* Returns the ratio to that day, or NAN if it lacks most of the hours or the service. */
static double ratio_to_day(const struct service_hour *hours, size_t first, size_t end, size_t days)
{
	double now = 0, then = 0;
	size_t recorded = 0, matched = 0;

	for (size_t hour = first; hour < end; hour++) {
		double earlier = cores_days_before(hours, hour, days);

		recorded += !isnan(hours[hour].cores);
		if (isnan(hours[hour].cores) || isnan(earlier))
			continue;
		matched++;
		now += hours[hour].cores;
		then += earlier;
	}
	return 2 * matched >= recorded && then > 0 ? now / then : NAN;
}

static void add_hour(struct comparison *comparison, const struct service_hour *hours, size_t hour,
		     const double of_day[DAYS_A_WEEK])
{
	double cores = hours[hour].cores, earlier[DAYS_A_WEEK];
	size_t count = 0, typical = 0;

	for (size_t days = 1; days <= DAYS_A_WEEK; days++)
		if (!isnan(of_day[days - 1]) && !isnan(cores_days_before(hours, hour, days)))
			earlier[count++] = cores_days_before(hours, hour, days);

	double usual = median_of(earlier, count), least_distance = INFINITY;

	if (!(cores + usual > 0))
		return;
	for (size_t days = 1; days <= DAYS_A_WEEK; days++) {
		double distance = fabs(cores_days_before(hours, hour, days) - usual);

		if (!isnan(of_day[days - 1]) && distance < least_distance) {
			least_distance = distance;
			typical = hour - days * HOURS_A_DAY;
		}
	}
	comparison->level += cores;
	comparison->usual += usual;
	comparison->peak = fmax(comparison->peak, cores);
	comparison->risen_hours += cores >= CLEAR_RATIO * usual;
	comparison->pairs[comparison->count++] = (struct hour_pair){ typical, hour, cores - usual };
}

/* The hours must lie within a day. Those in which the service never runs are left out. */
static struct comparison compare_hours(const struct service_hour *hours, size_t first, size_t end)
{
	struct comparison comparison = { .least_ratio = INFINITY };
	double of_day[DAYS_A_WEEK];

	for (size_t days = 1; days <= DAYS_A_WEEK; days++) {
		of_day[days - 1] = ratio_to_day(hours, first, end, days);
		comparison.days += !isnan(of_day[days - 1]);
		comparison.least_ratio = fmin(comparison.least_ratio, of_day[days - 1]);
	}
	for (size_t hour = first; hour < end; hour++)
		add_hour(&comparison, hours, hour, of_day);
	comparison.level /= (double)MAX(comparison.count, 1);
	comparison.usual /= (double)MAX(comparison.count, 1);
	return comparison;
}

/* The old build was last the main one in one hour, and the new one first in a later hour. */
struct change {
	size_t last_old, first_new;
};

/* Returns how many times its usual level the service had reached before the change, at least 1. */
static double rise_before(const struct service_hour *hours, struct change change)
{
	size_t end = change.last_old;
	struct comparison before = compare_hours(hours, end - MIN(end, HOURS_BEFORE), end);

	return before.usual > 0 ? fmax(before.level / before.usual, 1) : 1;
}

static void judge_change(const struct trend_search *search, struct change change, trend_vec *trends)
{
	const struct service_history *history = search->history;
	const struct service_hour *hours = search->hours;
	const char *build = hours[change.first_new].build;
	size_t first = change.first_new + 1, end = first;

	/* The hours of the day before must all be from before the change. */
	while (end < MIN(history->hour_count, change.first_new + HOURS_A_DAY - 1) &&
	       (!hours[end].build || hours[end].build == build))
		end++;

	struct comparison after = compare_hours(hours, first, end);

	if (after.count < LEAST_HOURS || after.days < LEAST_DAYS ||
	    after.level - after.usual < new_build_rule.least_change * search->size_factor ||
	    after.level < LEAST_RATIO * after.usual || after.least_ratio < CLEAR_RATIO ||
	    after.risen_hours < RISEN_SHARE * (double)after.count ||
	    after.level < CLEAR_RATIO * rise_before(hours, change) * after.usual)
		return;

	struct trend trend = {
		&new_build_rule,
		search->service,
		history_span(history, change.first_new, after.pairs[after.count - 1].after + 1),
		.level = after.level,
		.peak = after.peak,
		.usual = after.usual,
		.days = after.days,
		.hours = after.count,
		.old_build = hours[change.last_old].build,
		.new_build = build,
	};

	trend_choose_hours(&trend, history, after.pairs, after.count);
	vec_push(trends, trend);
}

/* A build that came late in an hour is the main one only of the next. */
static struct time_span time_of_change(struct time_span first_hour)
{
	return (struct time_span){ first_hour.start - HOUR, first_hour.start + HOUR };
}

void new_builds_find(const struct trend_search *search, trend_vec *trends)
{
	const struct service_hour *hours = search->hours;
	size_t last = SIZE_MAX;

	for (size_t hour = 0; hour < search->history->hour_count; hour++) {
		struct time_span when =
			time_of_change(history_span(search->history, hour, hour + 1));

		if (!hours[hour].build)
			continue;
		if (last != SIZE_MAX && hours[last].build != hours[hour].build &&
		    spans_meet(when, search->asked))
			judge_change(search, (struct change){ last, hour }, trends);
		last = hour;
	}
}

struct takeover {
	struct trend *trend;
	int64_t start;
	/* By how much the new build's time exceeds the others' in each minute. */
	int64_t lead[2 * HOUR / MINUTE];
};

static void add_to_takeover(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct takeover *takeover = context;
	const struct profile *profile = filter->profile;

	takeover->trend->start_blur =
		MAX(takeover->trend->start_blur, MAX(filter->metadata->grain_ns, MINUTE));
	vec_each(selected, rows) {
		const struct row *row = selected->row;
		const struct module *program =
			profile_module(profile, profile_task(profile, row->task)->program);
		bool is_new = streq(profile_string(profile, program->build_id),
				    takeover->trend->new_build);
		uint64_t minute = (row_filter_slice(filter, row).start - takeover->start) / MINUTE;

		if (minute < ARRAY_SIZE(takeover->lead) &&
		    service_has_task(takeover->trend->service, filter, row->task))
			takeover->lead[minute] +=
				(is_new ? 1 : -1) * (int64_t)selected->amount.weight;
	}
}

int new_build_find_start(const struct totals_request *request, struct trend *trend)
{
	struct selection selection = *request->selection;
	const char *names[2];
	struct takeover takeover = { trend, time_of_change(trend->window).start };
	struct row_observer observer = { add_to_takeover, &takeover, SERVICE_AGGREGATION,
					 .needs_owners = true };
	CLEANUP(totals_free) struct totals totals;

	service_narrow(trend->service, names, &selection);
	selection.span = time_of_change(trend->window);
	observer.aggregation.period = MINUTE;

	int error = totals_compute(
		&(struct totals_request){ &selection, WEIGHT_CPU, .observer = &observer }, &totals);

	for (int64_t minute = ARRAY_SIZE(takeover.lead); minute--;)
		if (takeover.lead[minute] > 0)
			trend->window.start = takeover.start + minute * MINUTE;
	return error;
}
