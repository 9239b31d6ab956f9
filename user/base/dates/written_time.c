#include "base/dates/written_time.h"

struct tm written_time_fields_at(const struct written_time *time, int64_t moment)
{
	time_t second = moment / SECOND + time->zone_offset;
	struct tm fields;

	(time->has_zone ? gmtime_r : localtime_r)(&second, &fields);
	return fields;
}

bool written_time_moments(const struct written_time *time, struct tm fields, int64_t moments[2])
{
	time_t on_the_wall = timegm(&fields), seconds[2];
	bool holds[2];

	/* Near a change of the clocks, the day before and the day after differ in offset. */
	for (int i = 0; i < 2; i++) {
		time_t nearby = on_the_wall + (i ? DAY : -DAY) / SECOND;
		long offset = time->has_zone ? time->zone_offset
					     : localtime_r(&nearby, &fields)->tm_gmtoff;

		seconds[i] = on_the_wall - offset;
		if (seconds[i] < 0 || seconds[i] > LATEST_SECOND)
			return false;
		holds[i] = localtime_r(&seconds[i], &fields)->tm_gmtoff == offset;
	}
	moments[0] = seconds[holds[1] && !holds[0]] * SECOND + time->fraction;
	moments[1] = seconds[holds[1]] * SECOND + time->fraction;
	return true;
}
