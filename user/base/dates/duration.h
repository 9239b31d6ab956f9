/* Parses durations as people write them. The results are in nanoseconds. */
#pragma once

#include "base/clock.h"

/*
 * Parses text such as "250ms", "1.5s", "1h30m" or "10 minutes". A bare number means seconds.
 * Returns false unless the whole text is a duration.
 */
bool duration_parse(const char *text, int64_t *duration);

/*
 * Parses the duration at the start of `*text`, which must have units, and advances `*text` past it
 * and any spaces. Returns false if there is none, though `*text` may have advanced.
 */
bool duration_take(const char **text, int64_t *duration);

/* Advances past the digits after a decimal point. Returns them in nanoseconds: "5" is 0.5 s. */
int64_t duration_take_fraction(const char **text);
