#include "base/dates/recurring_time.h"

/* As many as eight years can pass from one 29 February to the next. */
#define MAX_STEPS 8

/*
 * Finds the moments of a daily time on the day that is `steps` days after that of `anchor`, or
 * those of a yearly time in the year `steps` years after. Returns false if there are none.
 */
static bool moments_from(const struct written_time *time, int64_t anchor, int steps,
			 int64_t moments[2])
{
	struct tm at = written_time_fields_at(time, anchor), fields = time->fields;

	if (time->recurrence == HAPPENS_DAILY) {
		fields.tm_year = at.tm_year;
		fields.tm_mon = at.tm_mon;
		fields.tm_mday = at.tm_mday + steps;
	} else {
		fields.tm_year = at.tm_year + steps;
		timegm(&fields);
		if (fields.tm_mday != time->fields.tm_mday)
			return false;
	}
	return written_time_moments(time, fields, moments);
}

static bool is_same_day(const struct written_time *time, int64_t a, int64_t b)
{
	struct tm first = written_time_fields_at(time, a), second = written_time_fields_at(time, b);

	return first.tm_year == second.tm_year && first.tm_yday == second.tm_yday;
}

int64_t written_time_latest(const struct written_time *time, int64_t limit)
{
	int64_t moments[2];

	if (time->recurrence == HAPPENS_ONCE)
		return time->moment;
	for (int steps = 0; steps >= -MAX_STEPS; steps--) {
		if (!moments_from(time, limit, steps, moments))
			continue;
		if (moments[0] <= limit ||
		    (time->recurrence == HAPPENS_YEARLY && is_same_day(time, moments[0], limit)))
			return moments[moments[1] <= limit];
	}
	return -1;
}

/*
 * Returns the first moment of a recurring time after `start`. If that lies in the future and more
 * than half a day (or year) after `start`, the user has probably swapped the ends of the range.
 * The time then keeps its moment, so that the mistake is reported.
 */
static int64_t first_after(const struct written_time *time, int64_t start)
{
	int64_t moments[2], half_cycle = time->recurrence == HAPPENS_DAILY ? DAY / 2 : 183 * DAY;

	for (int steps = 0; steps <= 1; steps++) {
		if (!moments_from(time, start, steps, moments) || moments[1] <= start)
			continue;

		int64_t end = moments[moments[0] <= start];

		if (!steps || end <= time->now || end - start <= half_cycle)
			return end;
	}
	return time->moment;
}

/*
 * Returns whether `time` can supply the day or year that `other` lacks. "yesterday 03:12" supplies
 * its day to "03:20", but "2d" and "yesterday" do not.
 */
static bool can_complete(const struct written_time *time, const struct written_time *other)
{
	return time->has_clock || (other->recurrence == HAPPENS_YEARLY && time->fields.tm_mday);
}

void written_times_pair(struct written_time *since, struct written_time *until)
{
	if (until->is_whole_day) {
		struct tm next_day = until->fields;
		int64_t moments[2];

		next_day.tm_mday++;
		if (written_time_moments(until, next_day, moments))
			until->moment = moments[0];
	}
	if (since->recurrence && !until->recurrence && can_complete(until, since))
		since->moment = MAX(written_time_latest(since, MIN(until->moment, since->now)), 0);
	if (!until->recurrence)
		return;
	if (can_complete(since, until) || until->moment <= since->moment)
		until->moment = first_after(until, since->moment);
	else
		until->moment = written_time_latest(until, until->now + NEAR_FUTURE);
}
