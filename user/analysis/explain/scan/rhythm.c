#include "analysis/explain/scan/rhythm.h"

#include <math.h>

/* So many beats are looked at on a side, and so many of them must be like the run. */
#define BEATS 4
#define LEAST_LIKE_BEATS 3
#define LEAST_SIZE 0.45
/* The distances to so many runs on each side are tried as the period. */
#define NEIGHBOURS 8
/* Timers are set to round times, and a run's start is known only to a second or two. */
#define ROUND_PERIOD 30
#define SLACK 2

struct beats {
	unsigned recorded, like;
};

/* A share is unknown while its service is idle, which is a beat that is missing. */
static bool is_recorded(const struct figures *figures, int64_t second)
{
	return second >= 0 && second < (int64_t)figures->count &&
	       !isnan((figures->wholes ?: figures->values)[second]);
}

static double excess_at(const struct figures *figures, int64_t second)
{
	return is_recorded(figures, second) && !isnan(figures->values[second])
		       ? figures_excess(figures, second)
		       : 0;
}

/* A job near the threshold is a run only sometimes, so this looks at the values themselves. */
static void count_beats(const struct figures *figures, const struct run *run, int64_t step,
			struct beats *beats)
{
	int64_t length = (int64_t)(run->end - run->start);

	for (int64_t beat = 1; beat <= BEATS; beat++) {
		int64_t slack = MIN(SLACK + (step % ROUND_PERIOD ? beat : 0), labs(step) / 4);
		int64_t start = (int64_t)run->start + beat * step - slack, recorded = 0;
		double sum = 0, most = 0;

		for (int64_t at = start; at < start + length + 2 * slack; at++) {
			sum += excess_at(figures, at) -
			       (at - length >= start ? excess_at(figures, at - length) : 0);
			most = fmax(most, sum);
			recorded += is_recorded(figures, at);
		}

		bool is_like = most >= LEAST_SIZE * run->excess_sum;

		beats->like += is_like;
		beats->recorded += is_like || 2 * recorded > length + 2 * slack;
	}
}

/* Later beats count only near the start of the recording, where there is no past to go by. */
static bool has_period(const struct figures *figures, const struct run *run, int64_t period)
{
	struct beats beats = {};

	count_beats(figures, run, -period, &beats);
	if (beats.recorded < LEAST_LIKE_BEATS)
		count_beats(figures, run, period, &beats);
	return beats.like >= LEAST_LIKE_BEATS && 3 * beats.like >= 2 * beats.recorded;
}

size_t rhythm_of(const struct figures *figures, const run_vec *runs, const struct run *run)
{
	size_t own = run - runs->at, shortest = 0;

	for (size_t i = own - MIN(own, NEIGHBOURS); i < MIN(own + NEIGHBOURS + 1, runs->len); i++) {
		size_t period = labs((int64_t)runs->at[i].start - (int64_t)run->start);

		if ((period + SLACK) % ROUND_PERIOD <= 2UL * SLACK)
			period = (period + SLACK) / ROUND_PERIOD * ROUND_PERIOD;
		if (period > run->end - run->start && (!shortest || period < shortest) &&
		    has_period(figures, run, (int64_t)period))
			shortest = period;
	}
	return shortest;
}
