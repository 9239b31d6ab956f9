/*
 * A rise is steady if a line fits the days well, and better than a step does. The line may leave
 * out the same few days of each week, which then stand for the weekend.
 */
#include "analysis/explain/history/steady_rise.h"

#include <math.h>

#define LEAST_DAYS 7
/* A few days line up by chance more easily, so the line must account for more of their variance. */
#define FEW_DAYS 10
#define LEAST_FIT 0.8
#define LEAST_FIT_OF_FEW 0.9
#define BETTER_THAN_STEP 3
/* Days are not counted from midnight, so a weekend can touch three. */
#define LONGEST_WEEKEND 3

struct points {
	int count, days[CREEP_DAYS];
	double values[CREEP_DAYS];
};

struct weekend {
	int start, length;
};

static bool is_weekend(int day, struct weekend weekend)
{
	return (day + DAYS_A_WEEK - weekend.start) % DAYS_A_WEEK < weekend.length;
}

static struct points points_from(const double *daily, int first, struct weekend weekend)
{
	struct points points = {};

	for (int day = first; day < CREEP_DAYS; day++) {
		if (isnan(daily[day]) || is_weekend(day, weekend))
			continue;
		points.days[points.count] = day;
		points.values[points.count++] = daily[day];
	}
	return points;
}

static double mean_of(const double *values, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += values[i];
	return count ? sum / count : 0;
}

static double squares_about_mean(const double *values, int count)
{
	double mean = mean_of(values, count), squares = 0;

	for (int i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	return squares;
}

/* The day of a step has some of both levels, so it may have any figure. */
static double error_of_best_step(const struct points *points)
{
	double least = INFINITY;

	for (int at = 0; at < points->count; at++)
		least = fmin(least, squares_about_mean(points->values, at) +
					    squares_about_mean(points->values + at + 1,
							       points->count - at - 1));
	return least;
}

struct line {
	double at_zero, slope, error;
};

static struct line fit_line(const struct points *points)
{
	double days[CREEP_DAYS], product = 0;

	for (int i = 0; i < points->count; i++)
		days[i] = points->days[i];

	double mean_day = mean_of(days, points->count);

	for (int i = 0; i < points->count; i++)
		product += (days[i] - mean_day) * points->values[i];

	double slope = product / squares_about_mean(days, points->count);

	return (struct line){ mean_of(points->values, points->count) - slope * mean_day, slope,
			      squares_about_mean(points->values, points->count) - slope * product };
}

/* A step and a rhythm together can look like stairs, but on most days they do not move. */
static double median_daily_rise(const double *daily, int first)
{
	struct points all = points_from(daily, first, (struct weekend){});
	double rises[CREEP_DAYS];
	size_t count = 0;

	for (int i = 1; i < all.count; i++)
		rises[count++] =
			(all.values[i] - all.values[i - 1]) / (all.days[i] - all.days[i - 1]);
	return median_of(rises, count);
}

/* What rises in each week and then starts again is a rhythm. One odd day is forgiven. */
static bool beats_last_week(const double *daily, int first, double slope)
{
	int pairs = 0, risen = 0;

	for (int day = MAX(first + 1, DAYS_A_WEEK); day < CREEP_DAYS; day++) {
		double rise = daily[day] - daily[day - DAYS_A_WEEK];

		pairs += !isnan(rise);
		risen += rise >= slope * MIN(day - first, DAYS_A_WEEK) / 4;
	}
	return risen >= pairs - (pairs >= 5);
}

static bool try_line(const double *daily, int first, struct weekend weekend,
		     struct steady_rise *rise)
{
	struct points points = points_from(daily, first, weekend);

	if (points.count < LEAST_DAYS)
		return false;

	struct line line = fit_line(&points);
	double least_fit = points.count < FEW_DAYS ? LEAST_FIT_OF_FEW : LEAST_FIT;
	int last = points.days[points.count - 1];

	first = points.days[0];
	*rise = (struct steady_rise){ first, last, fmax(line.at_zero + line.slope * first, 0),
				      line.at_zero + line.slope * last };
	return line.slope > 0 && last >= CREEP_DAYS - 1 - LONGEST_WEEKEND &&
	       line.error <= (1 - least_fit) * squares_about_mean(points.values, points.count) &&
	       line.error <= error_of_best_step(&points) / BETTER_THAN_STEP &&
	       median_daily_rise(daily, first) >= line.slope / 2 &&
	       beats_last_week(daily, first, line.slope);
}

bool steady_rise_find(const double daily[CREEP_DAYS], struct steady_rise *rise)
{
	if (try_line(daily, 0, (struct weekend){}, rise))
		return true;
	for (int length = 2; length <= LONGEST_WEEKEND; length++)
		for (int start = 0; start < DAYS_A_WEEK; start++)
			if (try_line(daily, 0, (struct weekend){ start, length }, rise))
				return true;
	/* A rise that began later is too short to show a rhythm, so all its days must fit. */
	for (int first = 1; first <= CREEP_DAYS - LEAST_DAYS; first++)
		if (try_line(daily, first, (struct weekend){}, rise))
			return true;
	return false;
}
