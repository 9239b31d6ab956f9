#include "base/dates/time_zone.h"

#include "base/clock.h"

/* Searches outward from `around`, because a zone can change its offset and keep its name. */
static bool find_local(const char *name, time_t around, long *offset)
{
	for (int days = 0; days <= 366; days = days > 0 ? -days : 1 - days) {
		time_t probe = around + days * (DAY / SECOND);
		struct tm local;

		if (localtime_r(&probe, &local) && !strcasecmp(local.tm_zone, name)) {
			*offset = local.tm_gmtoff;
			return true;
		}
	}
	return false;
}

bool time_zone_offset(const char *name, time_t around, long *offset)
{
	/* BST, CDT, CST, IST and PST each stand for several zones, and so are not here. */
	static const struct {
		const char *name;
		int hours;
	} zones[] = {
		{ "UTC", 0 },	{ "UT", 0 },	{ "GMT", 0 },	{ "Z", 0 },	{ "WET", 0 },
		{ "WEST", 1 },	{ "CET", 1 },	{ "CEST", 2 },	{ "EET", 2 },	{ "EEST", 3 },
		{ "MSK", 3 },	{ "HKT", 8 },	{ "SGT", 8 },	{ "JST", 9 },	{ "KST", 9 },
		{ "AEST", 10 }, { "AEDT", 11 }, { "NZST", 12 }, { "NZDT", 13 }, { "EDT", -4 },
		{ "EST", -5 },	{ "MDT", -6 },	{ "MST", -7 },	{ "PDT", -7 },
	};

	if (find_local(name, around, offset))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(zones); i++) {
		if (!strcasecmp(name, zones[i].name)) {
			*offset = zones[i].hours * (HOUR / SECOND);
			return true;
		}
	}
	return false;
}
