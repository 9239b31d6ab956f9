/*
 * Measures and deletes the blocks that are not thinned, by their names alone. Each `day` is a
 * descriptor of a day's folder.
 */
#pragma once

#include "base/vec.h"

typedef VEC(int64_t) minute_vec;

/* Returns the bytes that the day's blocks take. */
uint64_t blocks_size(int day);

/*
 * Deletes the blocks that end by `until` and hold none of the minutes in `kept`. The whole day's
 * block goes as soon as the day has lost a minute. Returns the bytes that they took.
 */
uint64_t blocks_sweep(int day, const minute_vec *kept, int64_t until, bool has_lost_minutes);
