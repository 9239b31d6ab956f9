/*
 * Reads clocks, and formats times and durations. Both are in nanoseconds throughout flamelog, and a
 * wall-clock time counts from the Unix epoch.
 */
#pragma once

#include <time.h>

#include "base/mem.h"

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* The last Unix time, in seconds, all of whose nanoseconds fit in an int64_t. */
#define LATEST_SECOND (INT64_MAX / SECOND - 1)

int64_t clock_read(clockid_t clock);

static inline int64_t monotonic_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* A string that is returned by value, so that one printf() can use several and free none. */
struct short_text {
	char text[96];
};

/* Formats a duration in a unit that suits it, such as "1.52 s" or "340 ms". */
struct short_text duration_text(double duration);

/* Formats a time in the local zone, as "2026-12-25 03:12:00". Milliseconds are added if not 0. */
struct short_text time_text(int64_t time);

/* Returns the name and offset that the local zone has at that time, such as "CET +0100". */
struct short_text zone_text(int64_t time);

/* Formats a time in UTC. The format is that of strftime(). */
struct short_text utc_text(int64_t time, const char *format);
