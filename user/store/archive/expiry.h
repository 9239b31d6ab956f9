/*
 * Decides which data is too old to keep, without trusting a single reading of the clock.
 *
 * If the clock jumps a year ahead, everything seems a year old, and the data has a gap of a year.
 * So age is counted backwards through the data, and a gap adds no more than the age of all that was
 * written after it. A real outage is then believed gradually, as new data comes in.
 */
#pragma once

#include "base/clock.h"
#include "base/vec.h"
#include "model/time_span.h"

/* A gap up to this length always counts in full. */
#define USUAL_GAP (2 * MINUTE)

/*
 * Returns the time before which data has expired, which is never later than `now - keep`. `written`
 * holds the times that have data, in any order. It is sorted in place, the latest first.
 */
int64_t expiry_limit(time_span_vec *written, int64_t now, int64_t keep);
