#include "store/archive/rollup_codec.h"

static void add_bytes(struct buf *out, const void *bytes, size_t size)
{
	buf_add_uleb(out, size);
	buf_add(out, bytes, size);
}

static struct cursor take_bytes(struct cursor *from)
{
	return cursor_split(from, cursor_uleb(from));
}

/* The metadata's JSON allows only spans within one minute, so the spans are stored after it. */
static void encode_metadata(const struct metadata *metadata, struct buf *out)
{
	struct metadata without_spans = *metadata;

	without_spans.spans.len = 0;

	autojson json_t *json = metadata_to_json(&without_spans);
	autofree char *text = json_dumps(json, JSON_COMPACT);

	add_bytes(out, text, text ? strlen(text) : 0);
	buf_add_uleb(out, metadata->spans.len);
	vec_each(span, &metadata->spans) {
		buf_add_uleb(out, span->start);
		buf_add_uleb(out, span->end);
	}
}

static bool decode_metadata(struct cursor *from, struct metadata *metadata)
{
	struct cursor text = take_bytes(from);
	autojson json_t *json = json_loadb((const char *)text.at, text.left, 0, NULL);

	if (!metadata_from_json(json, metadata))
		return false;
	for (uint64_t count = cursor_uleb(from); count && !from->failed; count--) {
		int64_t start = (int64_t)cursor_uleb(from);

		vec_push(&metadata->spans, (struct time_span){ start, (int64_t)cursor_uleb(from) });
	}
	return true;
}

static void encode_dict(const struct dict *dict, struct buf *out)
{
	buf_add_uleb(out, dict_count(dict));
	for (uint32_t i = 0; i < dict_count(dict); i++)
		add_bytes(out, dict_key(dict, i), dict_key_size(dict, i));
}

/* `key_size` is 0 for keys of any size. */
static bool decode_dict(struct cursor *from, size_t key_size, struct dict *dict)
{
	for (uint64_t i = 0, count = cursor_uleb(from); i < count; i++) {
		struct cursor key = take_bytes(from);

		if (key.failed || (key_size && key.left != key_size) ||
		    dict_add(dict, key.at, key.left) != i)
			return false;
	}
	return true;
}

static int compare_rows(const void *a, const void *b, void *places)
{
	const struct row *left = a, *right = b;
	const uint32_t *place_of_stack = places;

	return COMPARE(place_of_stack[left->stack], place_of_stack[right->stack]) ?: COMPARE(left->task, right->task) ?: COMPARE(left->slice, right->slice);
}

/* Every rollup sorts its stacks the same way, so that merging rollups reads memory in order. */
static u32_vec place_stacks(const struct profile *profile)
{
	autovec u32_vec order = {};
	u32_vec places = {};

	for (uint32_t stack = 0; stack < dict_count(&profile->stacks); stack++)
		vec_push(&order, stack);
	profile_sort_stacks(profile, &order);
	for (uint32_t place = 0; place < order.len; place++)
		*vec_grow_to(&places, order.at[place]) = place;
	return places;
}

static void encode_rows(const struct chunk *chunk, struct buf *out)
{
	const struct profile *profile = &chunk->profile;
	autovec VEC(struct row) rows = {};
	autovec u32_vec places = place_stacks(profile);
	struct stack last = {};

	vec_each(row, &profile->rows)
		vec_push(&rows, *row);
	vec_sort(&rows, compare_rows, places.at);
	buf_add_uleb(out, rows.len);
	vec_each(row, &rows) {
		struct stack stack = profile_stack(profile, row->stack);
		size_t shared = stack_shared_depth(last, stack);

		buf_add_uleb(out, shared);
		buf_add_uleb(out, stack.depth - shared);
		while (shared < stack.depth)
			buf_add_uleb(out, stack.frames[shared++]);
		buf_add_uleb(out, (uint64_t)row->task << 1 | row->mixed);
		buf_add_uleb(out, row->slice);
		buf_add_uleb(out, row->samples);
		buf_add_sleb(out, (int64_t)(row->weight - row->samples * chunk->metadata.period));
		for (size_t i = 0; i < chunk->metadata.counters.len; i++)
			buf_add_uleb(out, profile_counters(profile, row)[i]);
		last = stack;
	}
}

/*
 * Adds a row's stack to the list, unless it is the previous row's. `depth` is that of the previous
 * stack, and is updated.
 */
static bool decode_stack(struct cursor *from, struct chunk *chunk, uint64_t *depth)
{
	uint64_t shared = cursor_uleb(from), more = cursor_uleb(from);
	u32_vec *frames = &chunk->listed.frames;

	if (shared > *depth || more > from->left || !(shared + more))
		return false;
	if (shared == *depth && !more)
		return true;
	*depth = shared + more;
	vec_reserve(frames, more);
	for (uint32_t *frame = frames->at + frames->len, *end = frame + more; frame < end;
	     frame++) {
		*frame = cursor_uleb(from);
		if (*frame >= dict_count(&chunk->profile.frames))
			return false;
	}
	frames->len += more;
	stack_list_add(&chunk->listed, &chunk->profile, shared, more);
	return true;
}

static bool decode_rows(struct cursor *from, struct chunk *chunk)
{
	struct profile *profile = &chunk->profile;
	struct row row = { .site = profile_intern(&profile->sites, (struct site){}) };
	uint64_t counters[METADATA_MAX_COUNTERS], count = cursor_uleb(from), depth = 0;

	vec_reserve(&profile->rows, MIN(count, from->left));
	for (; count; count--) {
		if (!decode_stack(from, chunk, &depth))
			return false;

		uint64_t task = cursor_uleb(from);

		row.stack = chunk->listed.stacks.len - 1;
		row.task = task >> 1;
		row.mixed = task & 1;
		row.slice = cursor_uleb(from);
		row.samples = cursor_uleb(from);
		row.weight = row.samples * chunk->metadata.period + cursor_sleb(from);
		for (size_t i = 0; i < chunk->metadata.counters.len; i++)
			counters[i] = cursor_uleb(from);
		if (row.task >= dict_count(&profile->tasks))
			return false;
		profile_add_row(profile, row, counters, chunk->metadata.counters.len);
	}
	return true;
}

static void encode_steal(const struct vitals *vitals, struct buf *out)
{
	buf_add_uleb(out, vitals->points.len);
	vec_each(point, &vitals->points) {
		buf_add_uleb(out, point->span.start);
		buf_add_uleb(out, point->span.end);
		buf_add_uleb(out, point->value);
	}
}

static bool decode_steal(struct cursor *from, struct vitals *vitals)
{
	for (uint64_t count = cursor_uleb(from); count && !from->failed; count--) {
		struct time_span span = { (int64_t)cursor_uleb(from) };

		span.end = (int64_t)cursor_uleb(from);
		vitals_add(vitals, VITAL_CPU_STEAL, "", span, cursor_uleb(from));
	}
	return !from->failed;
}

static bool has_only_known_numbers(const struct profile *profile)
{
	uint32_t strings = dict_count(&profile->strings), modules = dict_count(&profile->modules);
	bool all = true;

	for (uint32_t i = 0; i < modules; i++)
		all &= MAX(profile_module(profile, i)->path, profile_module(profile, i)->build_id) <
		       strings;
	for (uint32_t i = 0; i < dict_count(&profile->frames); i++)
		all &= profile_frame(profile, i)->text < strings &&
		       profile_frame(profile, i)->module < modules;
	for (uint32_t i = 0; i < dict_count(&profile->tasks); i++) {
		const struct task *task = profile_task(profile, i);

		all &= MAX(task->cgroup, task->owner) < strings && task->program < modules;
	}
	return all;
}

void rollup_encode(const chunk_vec *chunks, struct buf *out)
{
	vec_each(chunk, chunks) {
		encode_metadata(&chunk->metadata, out);
		add_bytes(out, chunk->ids.at, chunk->ids.len);
		encode_dict(&chunk->profile.strings, out);
		encode_dict(&chunk->profile.modules, out);
		encode_dict(&chunk->profile.frames, out);
		encode_dict(&chunk->profile.tasks, out);
		encode_rows(chunk, out);
		encode_steal(&chunk->profile.vitals, out);
	}
}

static bool decode_chunk(struct cursor *from, struct chunk *chunk)
{
	struct profile *profile = &chunk->profile;

	if (!decode_metadata(from, &chunk->metadata))
		return false;

	struct cursor ids = take_bytes(from);

	if (!ids.left || ids.left % METADATA_ID_LENGTH)
		return false;
	buf_add(&chunk->ids, ids.at, ids.left);
	return decode_dict(from, 0, &profile->strings) &&
	       decode_dict(from, sizeof(struct module), &profile->modules) &&
	       decode_dict(from, sizeof(struct stack_frame), &profile->frames) &&
	       decode_dict(from, sizeof(struct task), &profile->tasks) &&
	       has_only_known_numbers(profile) && decode_rows(from, chunk) &&
	       decode_steal(from, &profile->vitals);
}

bool rollup_decode(struct cursor bytes, chunk_vec *chunks)
{
	while (bytes.left) {
		chunk_init(vec_grow_to(chunks, chunks->len));
		if (!decode_chunk(&bytes, &vec_last(chunks)))
			return false;
	}
	return chunks->len;
}
