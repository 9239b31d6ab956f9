/*
 * Decides what is too old, without resting on one reading of the clock. A clock that has jumped
 * ahead leaves a gap in the data. So a gap counts for no more than the age of what follows it.
 */
#pragma once

#include "base/clock.h"
#include "model/metadata.h"

/* A gap of this length always counts in full. */
#define USUAL_GAP (2 * MINUTE)

typedef VEC(struct time_span) span_vec;

/*
 * What is older than the time that it returns has expired. That is never later than `now - keep`.
 * `written` is when there was data, in any order, and comes back sorted.
 */
int64_t expiry_limit(span_vec *written, int64_t now, int64_t keep);
