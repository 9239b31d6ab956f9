#include "record/sources/waits/sums.h"

#include "model/profile_map.h"

struct wait_series {
	struct waiter waiter;
	const struct place *place;
	uint32_t reason, is_blocked;
};

static void add_cell(struct wait_sums *sums, uint32_t series, uint32_t slice, int64_t amount,
		     uint64_t disk_bytes)
{
	size_t *last = vec_grow_to(&sums->last_cells, series);

	if (!*last || sums->cells.at[*last - 1].slice != slice) {
		vec_push(&sums->cells, (struct wait_cell){ series, slice });
		*last = sums->cells.len;
	}
	sums->cells.at[*last - 1].amount += amount;
	sums->cells.at[*last - 1].disk_bytes += disk_bytes;
}

static double share_in(const struct charge *charge, int64_t length)
{
	return (double)length / (double)span_length(charge->span);
}

static void add_part(const struct summed_minute *minute, const struct charge *charge,
		     struct time_span part, struct wait_series series)
{
	struct time_span shown = series.is_blocked ? part : span_overlap(part, charge->working);
	int64_t parked = span_length(part) - span_length(shown);

	if (parked)
		add_cell(minute->parked, profile_intern(&minute->parked->series, series), 0,
			 (int64_t)((double)charge->amount * share_in(charge, parked)), 0);
	if (!span_length(shown))
		return;

	uint32_t number = profile_intern(&minute->shown->series, series);

	for (int64_t end; shown.start < shown.end; shown.start = end) {
		int64_t slice = (shown.start - minute->span.start) / minute->slice_ns;

		end = MIN(minute->span.start + (slice + 1) * minute->slice_ns, shown.end);

		double share = share_in(charge, end - shown.start);

		add_cell(minute->shown, number, slice, (int64_t)((double)charge->amount * share),
			 (uint64_t)((double)charge->disk_bytes * share));
	}
}

void wait_sums_add(const struct summed_minute *minute, const struct charge *charge)
{
	struct charge moved = *charge;
	struct verdict verdict = { charge->kind == DEBT_QUEUE ? REASON_RUN_QUEUE : REASON_UNKNOWN };

	moved.span.end = MIN(MAX(moved.span.end, minute->drain.start + 1), minute->drain.end);
	moved.span.start = MIN(MAX(moved.span.start, minute->drain.start), moved.span.end - 1);
	if (charge->place)
		verdict = charge->place->verdict;

	struct time_span part = span_overlap(moved.span, minute->span);
	struct wait_series series = { charge->waiter, charge->place, verdict.reason };
	int64_t blocked_until = wait_reason_state(verdict.reason) == WAIT_IDLE ? part.start
				: verdict.lapses ? MIN(MAX(charge->lapses_at, part.start), part.end)
						 : part.end;

	add_part(minute, &moved, (struct time_span){ blocked_until, part.end }, series);
	series.is_blocked = true;
	add_part(minute, &moved, (struct time_span){ part.start, blocked_until }, series);
}

struct row_maker {
	struct profile_map map;
	const struct objects *objects;
	u32_vec frames;
	VEC(struct row) of_series; /* a weight of 0 marks one that is not made yet */
};

static struct row make_row(struct row_maker *maker, const struct wait_series *series)
{
	struct profile *profile = maker->map.to;
	const struct place *place = series->place && series->place->is_named ? series->place : NULL;
	char comm[COMM_SIZE + 1] = "";

	memcpy(comm, series->waiter.comm, COMM_SIZE);
	maker->frames.len = 0;
	vec_push(&maker->frames, profile_add_frame(profile, comm, FRAME_THREAD, 0));
	if (place) {
		struct stack stack = profile_stack(maker->map.from, place->stack);

		for (size_t i = 0; i < stack.depth; i++)
			vec_push(&maker->frames, profile_map_frame(&maker->map, stack.frames[i]));
	} else {
		vec_push(&maker->frames,
			 profile_add_frame(profile, UNSAMPLED_FRAME, FRAME_USER, 0));
	}
	vec_push(&maker->frames, wait_add_leaf(profile, series->reason, series->is_blocked));

	struct task task = { series->waiter.pid, series->waiter.tid,
			     profile_add_string(
				     profile,
				     objects_cgroup_path(maker->objects, series->waiter.cgroup)),
			     place ? profile_map_module(&maker->map, place->program) : 0 };

	return (struct row){ .stack = dict_add(&profile->stacks, maker->frames.at,
					       maker->frames.len * sizeof(uint32_t)),
			     .task = profile_intern(&profile->tasks, task),
			     .site = profile_intern(&profile->sites, (struct site){}),
			     .weight = 1 };
}

void wait_sums_write(struct wait_sums *sums, const struct wait_places *places, int64_t gap,
		     struct stack_namer *segment)
{
	struct row_maker maker = { { &places->profile, segment->profile }, segment->objects };
	struct metadata *metadata = segment->metadata;
	int64_t step = (int64_t)metadata->period;
	autovec VEC(int64_t) left_over = {};

	vec_each(cell, &sums->cells) {
		/* Whole steps take less room. What is left of a series goes to its next slice. */
		int64_t *rest = vec_grow_to(&left_over, cell->series);
		int64_t weight = (*rest + cell->amount + step / 2) / step * step;

		*rest += cell->amount - weight;
		if (!weight && !cell->disk_bytes)
			continue;

		struct row *row = vec_grow_to(&maker.of_series, cell->series);

		if (!row->weight)
			*row = make_row(&maker, dict_key(&sums->series, cell->series));
		row->slice = cell->slice;
		row->weight = MAX(weight, step);
		row->samples = MAX((weight + gap / 2) / gap, 1);
		profile_add_row(segment->profile, *row, &cell->disk_bytes, metadata->counters.len);
		metadata->stored += row->samples;
	}
	metadata->seen = metadata->stored;
	profile_map_free(&maker.map);
	vec_free(&maker.frames);
	vec_free(&maker.of_series);
	wait_sums_free(sums);
}

void wait_sums_free(struct wait_sums *sums)
{
	dict_free(&sums->series);
	vec_free(&sums->last_cells);
	vec_free(&sums->cells);
}
