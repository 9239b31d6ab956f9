#include "store/clickhouse/uploads.h"

#include <xxhash.h>

#include "base/clock.h"
#include "base/dict.h"
#include "base/system/random.h"

/* More ranges of time in one condition would make the query too long for a URL. */
#define MAX_RANGES 12

static void add_json(struct buf *key, json_t *json)
{
	autofree char *text = json_dumps(json, JSON_SORT_KEYS | JSON_ENCODE_ANY);

	buf_printf(key, "%s\n", text ?: "");
}

uint64_t recorder_number(const struct metadata *metadata, bool with_host)
{
	autobuf struct buf key = {};

	buf_printf(&key, "%s\n%s\n%d %ld\n", metadata->event, metadata->unit,
		   metadata->exact_counters, metadata->slice_ns);
	vec_each(event, &metadata->events)
		buf_printf(&key, "%s\n", event->text);
	vec_each(counter, &metadata->counters)
		buf_printf(&key, "\n%s %d %d", counter->name, !counter->enabled_ns,
			   !counter->running_ns);
	add_json(&key, with_host ? metadata->facts : json_object_get(metadata->facts, "arch"));
	if (!metadata_can_trace_locks(metadata))
		buf_add_text(&key, LOCK_TRACEPOINTS_FACT);
	if (with_host) {
		buf_printf(&key, "%s\n%s\n", metadata->host, metadata->scope);
		add_json(&key, metadata->labels);
	}
	return XXH3_64bits(key.at, key.len);
}

struct upload_key upload_key_of(const struct metadata *metadata)
{
	struct upload_key key = { metadata->minute, MINUTE, recorder_number(metadata, true) };

	key.id = XXH3_64bits_withSeed(metadata->id, METADATA_ID_LENGTH, key.recorder + key.start);
	return key;
}

struct upload_key upload_key_of_file(const struct archive_file *file)
{
	CLEANUP(metadata_free) struct metadata metadata = {};

	return file->minute != MINUTE_UNKNOWN && chunk_peek(file->path, &metadata) &&
			       !metadata.bundle
		       ? upload_key_of(&metadata)
		       : (struct upload_key){};
}

uint64_t upload_new_copy(void)
{
	return random_number();
}

void upload_key_add(const struct upload_key *key, struct block *block)
{
	block_add(block, key->start / SECOND, key->length / SECOND, key->recorder, key->copy);
}

void upload_add_row(const struct upload *upload, const struct metadata *metadata,
		    struct block *uploads)
{
	autojson json_t *json = metadata_to_json(metadata);
	bool has_notes = false;

	/* Spans have a column of their own, since the JSON allows only those within one minute. */
	json_object_del(json, "spans");
	json_object_del(json, "bundle");

	autofree char *text = json_dumps(json, JSON_COMPACT);

	vec_each(note, &metadata->notes)
		has_notes |= note->pid != 0;
	upload_key_add(&upload->key, uploads);
	block_add(uploads, upload->key.id);
	block_add_text(uploads, metadata->host);
	block_add(uploads, upload->files, metadata->stored, upload->points, has_notes);
	block_add_array(uploads, metadata->spans.at, 2 * metadata->spans.len);
	block_add_text(uploads, text ?: "");
}

void upload_read_metadata(struct clickhouse *client, const struct upload *upload,
			  struct metadata *metadata)
{
	autojson json_t *json =
		json_loadb((const char *)upload->metadata.at, upload->metadata.left, 0, NULL);
	struct time_span block = { upload->key.start, upload->key.start + upload->key.length };
	bool is_whole = metadata_from_json(json, metadata) && metadata->minute >= block.start &&
			metadata->minute < block.end;

	for (struct cursor spans = upload->spans; spans.left && is_whole;) {
		struct time_span span = { (int64_t)cursor_uint(&spans, sizeof(int64_t)) };

		span.end = (int64_t)cursor_uint(&spans, sizeof(int64_t));
		is_whole = block.start <= span.start && span.start <= span.end &&
			   span.end <= block.end;
		vec_push(&metadata->spans, span);
	}
	if (!is_whole)
		clickhouse_fail(client, "the summary of the part %lu is damaged", upload->key.id);
}

void upload_list_free(struct upload_list *list)
{
	vec_each(answer, &list->answers)
		free(answer->at);
	vec_free(&list->answers);
	vec_free(&list->uploads);
}

static struct upload read_upload(struct answer *answer)
{
	struct upload upload;

	upload.key.start = (uint32_t)answer_number(answer) * SECOND;
	upload.key.length = (uint32_t)answer_number(answer) * SECOND;
	upload.key.recorder = answer_number(answer);
	upload.key.copy = answer_number(answer);
	upload.key.id = answer_number(answer);
	upload.files = answer_number(answer);
	upload.samples = answer_number(answer);
	upload.points = answer_number(answer);
	upload.has_notes = answer_number(answer);
	upload.spans = answer_run(answer, sizeof(uint64_t));
	upload.metadata = answer_run(answer, 1);
	return upload;
}

void uploads_list(struct clickhouse *client, const char *condition, struct upload_list *list)
{
	CLEANUP(dict_free) struct dict ids = {};
	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT toUInt64(start), toUInt64(seconds), recorder, copy, id, toUInt64(files), "
		"hits, points, toUInt64(has_notes), spans, summary FROM parts WHERE %s "
		"ORDER BY start, host, copy",
		condition);

	while (answer.rest.left) {
		struct upload upload = read_upload(&answer);
		uint32_t known = dict_count(&ids);

		if (dict_add(&ids, &upload.key.id, sizeof(upload.key.id)) == known)
			vec_push(&list->uploads, upload);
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

char *uploads_time_condition(struct time_span span)
{
	return starts_between(span.start - span.start % MINUTE, span.end - 1);
}

static int compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct upload *)a)->key.start,
		       ((const struct upload *)b)->key.start);
}

/* Identifies a recorder and a start as one number. The sum wraps the same way in SQL and in C. */
static uint64_t block_number(const struct upload_key *key)
{
	return key->recorder + key->start / SECOND;
}

/* Returns the SQL condition for this level's uploads that lie in no longer one already taken. */
static char *uncovered(struct clickhouse *client, const struct upload_search *search, int level,
		       const u64_vec taken[UPLOAD_LEVELS])
{
	static const char *const names[UPLOAD_LEVELS] = { NULL, "tens", "hours", "days" };
	int64_t length = upload_lengths[level];
	autofree char *time =
		level ? starts_between(search->span.start + SECOND - 1, search->span.end - length)
		      : uploads_time_condition(search->span);
	struct buf condition = {};

	buf_printf(&condition, "seconds = %ld AND %s AND %s", length / SECOND, time,
		   search->condition);
	if (search->recorders)
		clickhouse_attach(client, "recorders", search->recorders);
	for (int longer = level + 1; longer < UPLOAD_LEVELS; longer++) {
		if (!taken[longer].len)
			continue;
		clickhouse_attach(client, names[longer], &taken[longer]);
		buf_printf(&condition,
			   " AND recorder + toUInt64(toUInt32(start) - toUInt32(start) %% %ld) NOT "
			   "IN %s",
			   upload_lengths[longer] / SECOND, names[longer]);
	}
	return condition.at;
}

static bool has_room_for(const struct upload_search *search, int64_t length)
{
	int64_t first = search->span.start + (length - search->span.start % length) % length;

	return search->period && search->period % length == 0 && search->span.end - first >= length;
}

struct upload_list uploads_cover(struct clickhouse *client, const struct upload_search *search)
{
	autofree char *time = uploads_time_condition(search->span);
	u64_vec taken[UPLOAD_LEVELS] = {};
	struct upload_list list = {};

	for (int level = UPLOAD_LEVELS - 1; level >= 0; level--) {
		if (level && !has_room_for(search, upload_lengths[level]))
			continue;

		autofree char *open = uncovered(client, search, level, taken);
		autofree char *current = must_asprintf(
			"%s AND id GLOBAL IN (SELECT sum(id) FROM (SELECT DISTINCT "
			"recorder, start, "
			"id FROM parts WHERE seconds = 60 AND %s AND %s) "
			"GROUP BY recorder, intDiv(toUInt32(start), %ld))",
			open, time, search->condition, upload_lengths[level] / SECOND);
		size_t first = list.uploads.len;

		uploads_list(client, level ? current : open, &list);
		for (size_t i = first; i < list.uploads.len; i++)
			vec_push(&taken[level], block_number(&list.uploads.at[i].key));
	}
	for (int level = 0; level < UPLOAD_LEVELS; level++)
		vec_free(&taken[level]);
	vec_sort(&list.uploads, compare_starts, NULL);
	return list;
}

/* The first columns of the tables' sorting key, by which ClickHouse finds an upload's rows. */
struct place {
	bool is_coarse;
	int64_t length, start;
};

static int compare_kinds(const struct place *left, const struct place *right)
{
	return COMPARE(left->is_coarse, right->is_coarse) ?: COMPARE(left->length, right->length);
}

static int compare_places(const void *a, const void *b, void *context)
{
	const struct place *left = a, *right = b;

	return compare_kinds(left, right) ?: COMPARE(left->start, right->start);
}

char *uploads_row_condition(const upload_vec *uploads, struct time_span coarse_span,
			    u64_vec *copies)
{
	autovec VEC(struct place) places = {};
	struct buf condition = {};
	size_t ranges = 0;

	vec_each(upload, uploads) {
		const struct upload_key *key = &upload->key;

		vec_push(&places,
			 (struct place){ key->start >= coarse_span.start &&
						 key->start + key->length <= coarse_span.end,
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
			   at[first].is_coarse, at[first].length / SECOND, time);
	}
	buf_add_char(&condition, ')');
	return condition.at;
}
