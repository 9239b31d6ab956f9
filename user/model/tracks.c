#include "model/tracks.h"

/* A new run costs about as much as this many zeroes. */
#define LONGEST_GAP 8

void tracks_free(struct tracks *tracks)
{
	dict_free(&tracks->names);
	vec_free(&tracks->runs);
	vec_free(&tracks->levels);
	tracks->are_measured = false;
}

static track_level level_of(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	bits = (bits + (1U << (LEVEL_DROPPED_BITS - 1))) >> LEVEL_DROPPED_BITS;
	return value > 0 && bits > LEVEL_BIAS ? MIN(bits - LEVEL_BIAS, UINT16_MAX) : 0;
}

void tracks_add(struct tracks *tracks, const char *name, const float *values, uint32_t count)
{
	for (uint32_t first = 0, end; first < count; first = MAX(end, first + 1)) {
		end = first;
		if (!level_of(values[first]))
			continue;
		for (uint32_t at = first; at < count && at <= end + LONGEST_GAP; at++)
			end = level_of(values[at]) ? at + 1 : end;
		vec_push(&tracks->runs,
			 (struct track_run){ dict_add_text(&tracks->names, name), first,
					     end - first, tracks->levels.len });
		for (uint32_t at = first; at < end; at++)
			vec_push(&tracks->levels, level_of(values[at]));
	}
}

void tracks_copy_run(struct tracks *to, uint32_t track, const struct tracks *from,
		     struct track_run run, int64_t shift)
{
	vec_push(&to->runs,
		 (struct track_run){ track, run.first + shift, run.count, to->levels.len });
	vec_reserve(&to->levels, run.count);
	memcpy(to->levels.at + to->levels.len, from->levels.at + run.at,
	       run.count * sizeof(track_level));
	to->levels.len += run.count;
}

void tracks_copy(struct tracks *to, const struct tracks *from, int64_t shift)
{
	vec_each(run, &from->runs)
		tracks_copy_run(to, dict_add_text(&to->names, dict_key(&from->names, run->track)),
				from, *run, shift);
}
