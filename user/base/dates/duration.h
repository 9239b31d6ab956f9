/* Lengths of time, as people write them. */
#pragma once

#include "base/clock.h"

/* "250ms", "1.5s", "1h30m", "10 minutes". A bare number is seconds. */
bool duration_parse(const char *text, int64_t *duration);

/* Steps over one that has its units, and the spaces after it. */
bool duration_take(const char **text, int64_t *duration);

/* Steps over the digits that follow a decimal point, and returns them as nanoseconds. */
int64_t duration_take_fraction(const char **text);
