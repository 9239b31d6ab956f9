#include "unit.h"

#include "base/dates/duration.h"
#include "base/dates/recurring_time.h"
#include "base/dates/time_parser.h"

/* Friday 2026-12-25 10:00:00 UTC, which is 11:00 in the zone below. */
#define NOW (INT64_C(1798192800) * SECOND)
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"

static void enter_zone(const char *zone)
{
	setenv("TZ", zone, true);
	tzset();
}

static int64_t moment_of(const char *text, int64_t now)
{
	struct written_time time;
	const char *expected = written_time_parse(text, now, &time);

	if (expected)
		fail_msg("'%s' is not %s", text, expected);
	return time.moment;
}

TEST(times_in_every_spelling)
{
	static const struct {
		const char *text;
		int64_t from_now;
	} cases[] = {
		{ "now", 0 },
		{ "10m", -10 * MINUTE },
		{ "-1h30m", -90 * MINUTE },
		{ " 2 Hours ago\r\n", -2 * HOUR },
		{ "10:30", -30 * MINUTE },
		{ "11:30", 30 * MINUTE - DAY },
		{ "today 11:30", 30 * MINUTE },
		{ "9:30:15.25 UTC", -30 * MINUTE + 15250 * MILLISECOND },
		{ "3:00 pm", 4 * HOUR - DAY },
		{ "Yesterday 03:12", -DAY - 8 * HOUR + 12 * MINUTE },
		{ "yesterday", -DAY - 11 * HOUR },
		{ "2026-12-25", -11 * HOUR },
		{ "2026/12/25 11:00", 0 },
		{ "2026-12-25t10:00:00z", 0 },
		{ "2026-12-25T05:00:00-05:00", 0 },
		{ "2026-12-25 15:30 +0530", 0 },
		{ "20261225T100000Z", 0 },
		{ "2026-07-01 12:00", -177 * DAY },
		{ "@1798192800.000000001", 1 },
		{ "1798192800000000001", 1 },
		{ "@1798192800250", 250 * MILLISECOND },
		{ "2026-12-25 11:00:00,123", 123 * MILLISECOND },
		{ "now-1h", -HOUR },
		{ "NOW - 7D", -7 * DAY },
		{ "now-6M", -180 * DAY },
		{ "now+5m", 5 * MINUTE },
		{ "now-1d/d", -DAY - 11 * HOUR },
		{ "3am", -8 * HOUR },
		{ "12 AM", -11 * HOUR },
		{ "12:30pm yesterday", 90 * MINUTE - DAY },
		{ "Wednesday at 11am", -2 * DAY },
		{ "03:12 CET", -8 * HOUR + 12 * MINUTE },
		{ "11:00 cest", -HOUR },
		{ "05:00 EST", 0 },
		{ "15:30 UTC+5:30", 0 },
		{ "Dec 25 11:30", 30 * MINUTE },
		{ "Dec 26 11:00", -364 * DAY },
		{ "Dec  5 11:00", -20 * DAY },
		{ "29 Feb 11:00", -1030 * DAY },
		{ "20261225", -11 * HOUR },
		{ "2026-10-25 02:30 CEST", -61 * DAY - 570 * MINUTE },
		{ "2026-10-25 02:30 CET", -61 * DAY - 510 * MINUTE },
	};

	enter_zone(ZONE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int64_t time = moment_of(cases[i].text, NOW);

		if (time != NOW + cases[i].from_now)
			fail_msg("'%s' gives %s", cases[i].text, time_text(time).text);
	}
}

TEST(bad_and_ambiguous_times_are_refused)
{
	static const char *const cases[][2] = {
		{ "", "a time." },
		{ "10", "a time." },
		{ "25:00", "a time." },
		{ "12:61", "a time." },
		{ "13:00 am", "a time." },
		{ "10 parsecs", "a time." },
		{ "@", "a time." },
		{ "@99999999999999999999", "a time." },
		{ "99999999999w", "a time." },
		{ "17981928001", "a time." },
		{ "2026122510", "a time." },
		{ "[12345.678901]", "a time." },
		{ "now 1h", "a time." },
		{ "Dec 2026", "a time." },
		{ "01/02/03", "a time." },
		{ "2026-02-31", "calendar" },
		{ "Feb 30", "calendar" },
		{ "9999-01-01", "calendar" },
		{ "01/02/2026", "may come first" },
		{ "03:12 IST", "several meanings" },
		{ "Fri Dec 25 03:12:01 CST 2026", "several meanings" },
		{ "Thu, 25 Dec 2026 10:00:00 +0000", "day of the week" },
		{ "Thu Dec 25 10:00", "day of the week" },
		{ "2026-10-25 02:30", "came twice" },
		{ "2026-03-29 02:30", "went forward" },
		{ "03:00-04:00", "range" },
		{ "2026-12-25 03:12-03:17", "offset" },
	};
	struct written_time time;

	enter_zone(ZONE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *expected = written_time_parse(cases[i][0], NOW, &time);

		if (!expected || !strstr(expected, cases[i][1]))
			fail_msg("'%s' gives %s", cases[i][0],
				 expected ?: time_text(time.moment).text);
	}
}

TEST(a_printed_time_reads_back_all_year)
{
	static const char *const zones[] = {
		ZONE,	 "IST-5:30", "IST-1GMT0,M10.5.0,M3.5.0/1", "CST6CDT,M3.2.0,M11.1.0",
		"CST-8", "<-03>3"
	};

	for (size_t i = 0; i < ARRAY_SIZE(zones); i++) {
		enter_zone(zones[i]);
		for (int64_t time = NOW - 365 * DAY; time < NOW; time += 59 * MINUTE) {
			autofree char *text =
				must_asprintf("%s %s", time_text(time).text, zone_text(time).text);

			assert_int_equal(moment_of(text, NOW), time);
			*strrchr(text, ' ') = '\0';
			assert_int_equal(moment_of(text, NOW), time);
		}
	}
}

TEST(the_ends_of_a_range_go_together)
{
	/* When it is asked, the two ends, and what they mean. */
	static const char *const cases[][5] = {
		{ "2026-12-25 17:17", "17:16", "17:18", "2026-12-25 17:16", "2026-12-25 17:18" },
		{ "2026-12-25 17:17", "17:18", "17:20", "2026-12-24 17:18", "2026-12-24 17:20" },
		{ "2026-12-25 17:17", "01:00", "23:00", "2026-12-25 01:00", "2026-12-25 23:00" },
		{ "2026-12-25 17:17", "17:20", "17:10", "2026-12-24 17:20", "2026-12-25 17:10" },
		{ "2026-12-25 17:17", "03:15", "03:12", "2026-12-25 03:15", "2026-12-25 03:12" },
		{ "2026-12-25 23:55", "23:50", "00:10", "2026-12-25 23:50", "2026-12-26 00:10" },
		{ "2026-12-25 00:05", "23:50", "00:10", "2026-12-24 23:50", "2026-12-25 00:10" },
		{ "2026-12-25 00:30", "23:50", "00:10", "2026-12-24 23:50", "2026-12-25 00:10" },
		{ "2026-12-25 00:30", "23:20 UTC", "23:40 UTC", "2026-12-25 00:20",
		  "2026-12-25 00:40" },
		{ "2026-12-25 17:17", "10m", "17:18", "2026-12-25 17:07", "2026-12-25 17:18" },
		{ "2026-12-25 17:17", "2d", "09:00", "2026-12-23 17:17", "2026-12-25 09:00" },
		{ "2026-12-25 17:17", NULL, "17:18", "@0", "2026-12-25 17:18" },
		{ "2026-12-25 09:00", NULL, "23:00", "@0", "2026-12-24 23:00" },
		{ "2026-12-25 17:17", "Dec 20 03:12", "03:15", "2026-12-20 03:12",
		  "2026-12-20 03:15" },
		{ "2026-12-25 17:17", "23:50", "2026-12-20 00:10", "2026-12-19 23:50",
		  "2026-12-20 00:10" },
		{ "2026-12-25 17:17", "Dec 24", "Dec 26", "2026-12-24", "2026-12-26" },
		{ "2026-12-31 17:17", "Dec 30", "Jan 2", "2026-12-30", "2027-01-02" },
		{ "2027-01-01 17:17", "Dec 30", "Jan 2", "2026-12-30", "2027-01-02" },
		{ "2026-12-25 17:17", "now-1d/d", "now-1d/d", "2026-12-24", "2026-12-25" },
		{ "2026-10-25 02:40 CET", "02:30", "02:45", "2026-10-25 02:30 CET",
		  "2026-10-25 02:45 CET" },
		{ "2026-03-29 12:00", "23:00", "04:00", "2026-03-28 23:00 CET",
		  "2026-03-29 04:00 CEST" },
	};

	enter_zone(ZONE);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int64_t now = moment_of(cases[i][0], NOW);
		struct written_time since = {}, until;

		assert_null(cases[i][1] ? written_time_parse(cases[i][1], now, &since) : NULL);
		assert_null(written_time_parse(cases[i][2], now, &until));
		written_times_pair(&since, &until);
		if (since.moment != moment_of(cases[i][3], NOW) ||
		    until.moment != moment_of(cases[i][4], NOW))
			fail_msg("case %zu gives %s to %s", i, time_text(since.moment).text,
				 time_text(until.moment).text);
	}
}

TEST(durations)
{
	int64_t duration;

	assert_true(duration_parse("1.5", &duration) && duration == 1500 * MILLISECOND);
	assert_true(duration_parse("1m 10MS", &duration) && duration == MINUTE + 10 * MILLISECOND);
	assert_true(duration_parse("1y 2mo", &duration) && duration == 425 * DAY);
	assert_false(duration_parse("-1s", &duration) || duration_parse("1s1", &duration) ||
		     duration_parse("s", &duration));
}

RUN(CASE(times_in_every_spelling), CASE(bad_and_ambiguous_times_are_refused),
    CASE(a_printed_time_reads_back_all_year), CASE(the_ends_of_a_range_go_together),
    CASE(durations))
