/* Parses times in the many spellings that people type, or paste from logs and dashboards. */
#pragma once

#include "base/dates/written_time.h"

/*
 * Fills in `time` from text such as "10m", "yesterday 03:12" or "2026-12-25T03:12:30Z". A relative
 * time counts from `now`. Returns NULL on success, and otherwise a phrase for an error message that
 * says what the text should have been, such as "a day of the calendar".
 */
const char *written_time_parse(const char *typed, int64_t now, struct written_time *time);
