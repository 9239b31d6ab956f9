/*
 * Named figures with one value for each second. `explain` measures its signals into these, and
 * blocks store them. Most are 0 for most of the time, so only runs of other values are kept.
 *
 * A struct tracks of all zeroes is an empty set.
 */
#pragma once

#include "base/dict.h"

/* A positive figure in 16 bits, right to 0.05%: a float without its sign and most of its bits. */
typedef uint16_t track_level;

#define LEVEL_DROPPED_BITS 13
#define LEVEL_BIAS (107U << 10) /* so levels run from about 1e-6 to 1e13 */

static inline float track_level_value(track_level level)
{
	union {
		uint32_t bits;
		float value;
	} number = { level ? (level + LEVEL_BIAS) << LEVEL_DROPPED_BITS : 0 };

	return number.value;
}

/* Runs of one track may overlap, and then add up. */
struct track_run {
	uint32_t track;	       /* the number of its name */
	uint32_t first, count; /* seconds, from the start of the metadata's minute */
	uint32_t at;	       /* an index into `levels` */
};

struct tracks {
	struct dict names;
	VEC(struct track_run) runs;
	VEC(track_level) levels;
	bool are_measured; /* if so, no track at all means that every figure was 0 */
};

void tracks_free(struct tracks *tracks);

/* Adds a value for each of `count` seconds, from second 0 on. The name must have been escaped. */
void tracks_add(struct tracks *tracks, const char *name, const float *values, uint32_t count);

/* Adds one run of `from` to the track with that number, `shift` seconds later. */
void tracks_copy_run(struct tracks *to, uint32_t track, const struct tracks *from,
		     struct track_run run, int64_t shift);

/* Adds all of `from`, `shift` seconds later. */
void tracks_copy(struct tracks *to, const struct tracks *from, int64_t shift);
