#include "store/blocks/tracks_codec.h"

#include "store/blocks/coding.h"

/* The two bytes of the levels are stored apart, since the upper ones compress well. */
enum {
	TRACK_NAMES,
	TRACK_RUNS,
	UPPER_BYTES,
	LOWER_BYTES,
	TRACKS_COLUMN_COUNT,
};

static int compare_runs(const void *a, const void *b, void *context)
{
	const struct track_run *left = a, *right = b;

	return COMPARE(left->track, right->track) ?: COMPARE(left->first, right->first) ?: COMPARE(left->at, right->at);
}

void tracks_encode(const struct tracks *tracks, struct buf *out)
{
	struct buf columns[TRACKS_COLUMN_COUNT] = {};
	autovec VEC(struct track_run) runs = {};
	uint32_t joined = 0;

	for (uint32_t i = 0; i < dict_count(&tracks->names); i++)
		add_run(&columns[TRACK_NAMES], dict_key(&tracks->names, i),
			dict_key_size(&tracks->names, i));
	vec_each(run, &tracks->runs)
		vec_push(&runs, *run);
	vec_sort(&runs, compare_runs, NULL);
	vec_each(run, &runs) {
		for (const track_level *level = tracks->levels.at + run->at;
		     level < tracks->levels.at + run->at + run->count; level++) {
			buf_add(&columns[UPPER_BYTES], &(uint8_t){ *level >> 8 }, 1);
			buf_add(&columns[LOWER_BYTES], &(uint8_t){ *level }, 1);
		}
		if (run < &vec_last(&runs) && run[1].track == run->track &&
		    run[1].first == run->first + run->count) {
			joined += run->count;
			continue;
		}
		buf_add_uleb(&columns[TRACK_RUNS], run->track);
		buf_add_uleb(&columns[TRACK_RUNS], run->first - joined);
		buf_add_uleb(&columns[TRACK_RUNS], run->count + joined);
		joined = 0;
	}
	add_columns(out, columns, TRACKS_COLUMN_COUNT);
}

bool tracks_decode(struct cursor *from, uint32_t seconds, struct tracks *tracks)
{
	struct cursor columns[TRACKS_COLUMN_COUNT], *runs = &columns[TRACK_RUNS];
	size_t count = 0;

	take_columns(from, columns, TRACKS_COLUMN_COUNT);
	while (columns[TRACK_NAMES].left) {
		struct cursor name = take_run(&columns[TRACK_NAMES]);

		if (!is_escaped(name))
			return false;
		dict_append(&tracks->names, name.at, name.left);
	}
	while (runs->left) {
		struct track_run run = { take_number(runs, dict_count(&tracks->names)),
					 .at = count };

		run.first = take_number(runs, seconds);
		run.count = take_number(runs, seconds - run.first + 1);
		count += run.count;
		vec_push(&tracks->runs, run);
	}
	if (from->failed || runs->failed || count != columns[UPPER_BYTES].left ||
	    count != columns[LOWER_BYTES].left)
		return false;
	vec_reserve(&tracks->levels, count);

	track_level *restrict levels = tracks->levels.at;
	const uint8_t *upper = columns[UPPER_BYTES].at, *lower = columns[LOWER_BYTES].at;

	for (size_t i = 0; i < count; i++)
		levels[i] = upper[i] << 8 | lower[i];
	tracks->levels.len = count;
	tracks->are_measured = true;
	return true;
}
