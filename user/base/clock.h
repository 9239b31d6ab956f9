/* Times and durations, all in nanoseconds, and how they are shown. */
#pragma once

#include <time.h>

#include "base/mem.h"

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define LATEST_SECOND (INT64_MAX / SECOND - 1)

int64_t clock_read(clockid_t clock);

static inline int64_t monotonic_now(void)
{
	return clock_read(CLOCK_MONOTONIC);
}

/* Returned by value, so that several fit in one printf(). */
struct short_text {
	char text[96];
};

/* "1.52 s", "340 ms". */
struct short_text duration_text(double duration);

/* "2026-12-25 03:12:00", in local time, with milliseconds if there are any. */
struct short_text time_text(int64_t time);

/* The local zone at that time: "CET +0100". */
struct short_text zone_text(int64_t time);

struct short_text utc_text(int64_t time, const char *format);
