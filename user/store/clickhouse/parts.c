#include "store/clickhouse/parts.h"

#include <xxhash.h>

#include "base/clock.h"
#include "base/dict.h"

/* More would make the query too long for a URL. */
#define MAX_RANGES 12

static void add_json(struct buf *key, json_t *json)
{
	autofree char *text = json_dumps(json, JSON_SORT_KEYS | JSON_ENCODE_ANY);

	buf_printf(key, "%s\n", text ?: "");
}

uint64_t recorder_number(const struct summary *summary, bool with_host)
{
	autobuf struct buf key = {};

	buf_printf(&key, "%s\n%s\n%d %ld\n", summary->event, summary->unit, summary->exact_counters,
		   summary->slice_ns);
	vec_each(event, &summary->events)
		buf_printf(&key, "%s\n", event->text);
	vec_each(counter, &summary->counters)
		buf_printf(&key, "\n%s %d %d", counter->name, !counter->enabled_ns,
			   !counter->running_ns);
	add_json(&key, with_host ? summary->facts : json_object_get(summary->facts, "arch"));
	if (with_host) {
		buf_printf(&key, "%s\n%s\n", summary->host, summary->scope);
		add_json(&key, summary->labels);
	}
	return XXH3_64bits(key.at, key.len);
}

struct part_key part_key_of(const struct summary *summary)
{
	struct part_key key = { summary->minute, MINUTE, recorder_number(summary, true) };

	key.id = XXH3_64bits_withSeed(summary->id, SUMMARY_ID_LENGTH, key.recorder + key.start);
	return key;
}

uint64_t part_new_copy(void)
{
	uint64_t copy;

	arc4random_buf(&copy, sizeof(copy));
	return copy;
}

void part_key_add(const struct part_key *key, struct block *block)
{
	block_add(block, key->start / SECOND, key->length / SECOND, key->recorder, key->copy);
}

void part_add_row(const struct listed_part *part, const struct summary *summary,
		  struct block *parts)
{
	autojson json_t *json = summary_to_json(summary);
	bool has_notes = false;

	/* A rollup's spans are not of one minute, as that field's must be. */
	json_object_del(json, "spans");
	json_object_del(json, "bundle");

	autofree char *text = json_dumps(json, JSON_COMPACT);

	vec_each(note, &summary->notes)
		has_notes |= note->pid != 0;
	part_key_add(&part->key, parts);
	block_add(parts, part->key.id);
	block_add_text(parts, summary->host);
	block_add(parts, part->files, summary->stored, part->points, has_notes);
	block_add_array(parts, summary->spans.at, 2 * summary->spans.len);
	block_add_text(parts, text ?: "");
}

void part_read_summary(struct clickhouse *client, const struct listed_part *part,
		       struct summary *summary)
{
	autojson json_t *json =
		json_loadb((const char *)part->summary.at, part->summary.left, 0, NULL);
	struct time_span block = { part->key.start, part->key.start + part->key.length };
	bool is_whole = summary_from_json(json, summary) && summary->minute >= block.start &&
			summary->minute < block.end;

	for (struct cursor spans = part->spans; spans.left && is_whole;) {
		struct time_span span = { (int64_t)cursor_uint(&spans, sizeof(int64_t)) };

		span.end = (int64_t)cursor_uint(&spans, sizeof(int64_t));
		is_whole = block.start <= span.start && span.start <= span.end &&
			   span.end <= block.end;
		vec_push(&summary->spans, span);
	}
	if (!is_whole)
		clickhouse_fail(client, "the summary of the part %lu is damaged", part->key.id);
}

void part_list_free(struct part_list *list)
{
	vec_each(answer, &list->answers)
		free(answer->at);
	vec_free(&list->answers);
	vec_free(&list->parts);
}

static struct listed_part read_part(struct answer *answer)
{
	struct listed_part part;

	part.key.start = (uint32_t)answer_number(answer) * SECOND;
	part.key.length = (uint32_t)answer_number(answer) * SECOND;
	part.key.recorder = answer_number(answer);
	part.key.copy = answer_number(answer);
	part.key.id = answer_number(answer);
	part.files = answer_number(answer);
	part.samples = answer_number(answer);
	part.points = answer_number(answer);
	part.has_notes = answer_number(answer);
	part.spans = answer_run(answer, sizeof(uint64_t));
	part.summary = answer_run(answer, 1);
	return part;
}

void parts_list(struct clickhouse *client, const char *condition, struct part_list *list)
{
	CLEANUP(dict_free) struct dict ids = {};
	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT toUInt64(start), toUInt64(seconds), recorder, copy, id, toUInt64(files), "
		"hits, points, toUInt64(has_notes), spans, summary FROM parts WHERE %s "
		"ORDER BY start, host, copy",
		condition);

	while (answer.rest.left) {
		struct listed_part part = read_part(&answer);
		uint32_t known = dict_count(&ids);

		if (dict_add(&ids, &part.key.id, sizeof(part.key.id)) == known)
			vec_push(&list->parts, part);
	}
	vec_push(&list->answers, answer.bytes);
	answer.bytes = (struct buf){};
}

static char *starts_between(int64_t first, int64_t last)
{
	return must_asprintf("start BETWEEN toDateTime(%ld) AND toDateTime(%ld)",
			     MIN(MAX(first, 0) / SECOND, UINT32_MAX),
			     MIN(MAX(last, 0) / SECOND, UINT32_MAX));
}

char *parts_time_condition(struct time_span span)
{
	return starts_between(span.start - span.start % MINUTE, span.end - 1);
}

static int compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct listed_part *)a)->key.start,
		       ((const struct listed_part *)b)->key.start);
}

/* A block of one recorder's time, as one number. SQL's arithmetic wraps as C's does. */
static uint64_t block_number(const struct part_key *key)
{
	return key->recorder + key->start / SECOND;
}

/* The condition for parts of that level, which no longer part that was taken covers. */
static char *uncovered(struct clickhouse *client, const struct part_search *search, int level,
		       const u64_vec taken[PART_LEVELS])
{
	static const char *const names[PART_LEVELS] = { NULL, "tens", "hours", "days" };
	int64_t length = part_lengths[level];
	autofree char *time =
		level ? starts_between(search->span.start + SECOND - 1, search->span.end - length)
		      : parts_time_condition(search->span);
	struct buf condition = {};

	buf_printf(&condition, "seconds = %ld AND %s AND %s", length / SECOND, time,
		   search->condition);
	for (int longer = level + 1; longer < PART_LEVELS; longer++) {
		if (!taken[longer].len)
			continue;
		clickhouse_attach(client, names[longer], &taken[longer]);
		buf_printf(&condition,
			   " AND recorder + toUInt64(toUInt32(start) - toUInt32(start) %% %ld) NOT "
			   "IN %s",
			   part_lengths[longer] / SECOND, names[longer]);
	}
	return condition.at;
}

static bool has_room_for(const struct part_search *search, int64_t length)
{
	int64_t first = search->span.start + (length - search->span.start % length) % length;

	return search->period && search->period % length == 0 && search->span.end - first >= length;
}

struct part_list parts_cover(struct clickhouse *client, const struct part_search *search)
{
	autofree char *time = parts_time_condition(search->span);
	u64_vec taken[PART_LEVELS] = {};
	struct part_list list = {};

	for (int level = PART_LEVELS - 1; level >= 0; level--) {
		if (level && !has_room_for(search, part_lengths[level]))
			continue;

		autofree char *open = uncovered(client, search, level, taken);
		autofree char *current =
			must_asprintf("%s AND id GLOBAL IN (SELECT sum(id) FROM (SELECT DISTINCT "
				      "recorder, start, "
				      "id FROM parts WHERE seconds = 60 AND %s AND %s) "
				      "GROUP BY recorder, intDiv(toUInt32(start), %ld))",
				      open, time, search->condition, part_lengths[level] / SECOND);
		size_t first = list.parts.len;

		parts_list(client, level ? current : open, &list);
		for (size_t i = first; i < list.parts.len; i++)
			vec_push(&taken[level], block_number(&list.parts.at[i].key));
	}
	for (int level = 0; level < PART_LEVELS; level++)
		vec_free(&taken[level]);
	vec_sort(&list.parts, compare_starts, NULL);
	return list;
}

/* The front of the tables' key. */
struct place {
	bool is_outlined;
	int64_t length, start;
};

static int compare_kinds(const struct place *left, const struct place *right)
{
	return COMPARE(left->is_outlined, right->is_outlined)
		       ?: COMPARE(left->length, right->length);
}

static int compare_places(const void *a, const void *b, void *context)
{
	const struct place *left = a, *right = b;

	return compare_kinds(left, right) ?: COMPARE(left->start, right->start);
}

char *parts_row_condition(const listed_parts *parts, struct time_span outlined, u64_vec *copies)
{
	autovec VEC(struct place) places = {};
	struct buf condition = {};
	size_t ranges = 0;

	vec_each(part, parts) {
		const struct part_key *key = &part->key;

		vec_push(&places, (struct place){ key->start >= outlined.start &&
							  key->start + key->length <= outlined.end,
						  key->length, key->start });
		vec_push(copies, key->copy);
	}
	vec_sort(&places, compare_places, NULL);
	buf_add_text(&condition, "copy IN copies AND (0");
	for (size_t first = 0, last = 0; first < places.len; first = ++last, ranges++) {
		const struct place *at = places.at;

		while (last + 1 < places.len && !compare_kinds(&at[first], &at[last + 1]) &&
		       (at[last + 1].start <= at[last].start + at[last].length ||
			ranges >= MAX_RANGES))
			last++;

		autofree char *time = starts_between(at[first].start, at[last].start);

		buf_printf(&condition, " OR outlined = %d AND seconds = %ld AND %s",
			   at[first].is_outlined, at[first].length / SECOND, time);
	}
	buf_add_char(&condition, ')');
	return condition.at;
}
