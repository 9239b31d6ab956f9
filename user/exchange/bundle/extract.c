#include "exchange/bundle/extract.h"

#include <errno.h>
#include <xxhash.h>

#include "analysis/core/row_filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_name.h"
#include "model/profile_map.h"

#define ZSTD_LEVEL 9
#define MIN_BASELINE (10 * MINUTE)
#define MAX_BASELINE HOUR

struct extractor {
	const struct extract_request *request;
	struct selection selection;
	struct metadata event; /* It has the name of the selection's event. */
	struct profile profile;
	struct row_filter filter;
	struct buf *out;
	int error;
};

static bool wants_file(const void *context, const struct metadata *metadata)
{
	const struct extractor *extractor = context;

	/* A waiting thread is on no CPU, and in no mode. */
	if (metadata_is_of_waits(metadata) &&
	    (extractor->selection.cpus.len || extractor->selection.mode))
		return false;
	return selection_means_waits(extractor->request->selection, metadata) ||
	       !extractor->selection.event || streq(metadata->event, extractor->event.event) ||
	       metadata_is_primary(metadata);
}

/*
 * Lists the vitals' subjects for the selected tasks. Parent cgroups count, since they name owners.
 */
static void list_subjects(const struct profile *profile, struct dict *subjects)
{
	for (uint32_t i = 0; i < dict_count(&profile->tasks); i++) {
		const struct task *task = profile_task(profile, i);
		autofree char *thread = must_asprintf("%u/%u", task->pid, task->tid);
		autofree char *cgroup = must_strdup(profile_string(profile, task->cgroup));

		dict_add_text(subjects, thread);
		dict_add(subjects, thread, strcspn(thread, "/"));
		do
			dict_add_text(subjects, cgroup);
		while (cgroup_name_ascend(cgroup));
	}
}

/* The host's vitals are kept whole, and those of cgroups and tasks if they are selected. */
static void copy_vitals(const struct extractor *extractor, struct profile *to)
{
	const struct selection *selection = &extractor->selection;
	const struct vitals *all = &extractor->profile.vitals;
	struct vitals chosen = { all->strings, all->series };
	autovec u32_vec is_kept = vitals_identify(all);
	CLEANUP(dict_free) struct dict subjects = {};
	bool picks_tasks =
		selection_picks_samples(selection) || selection->pids.len || selection->tids.len;

	list_subjects(to, &subjects);
	vec_each(series, &is_kept) {
		enum vital vital = *series;
		enum vital_scope scope = vital_families[vital].scope;
		const char *subject =
			vitals_string(all, vitals_series(all, series - is_kept.at)->subject);

		*series = (!picks_tasks && !selection_picks_cgroups(selection)) ||
			  (vital != VITAL_UNKNOWN && scope <= OF_CPU) ||
			  dict_find_text(&subjects, subject) != DICT_MISSING ||
			  (scope == OF_CGROUP && !picks_tasks &&
			   selection_has_cgroup(selection, &extractor->filter.owners, subject));
	}
	vec_each(point, &all->points)
		if (is_kept.at && is_kept.at[point->series])
			vec_push(&chosen.points, *point);
	vitals_copy_part(&to->vitals, &chosen, selection->span);
	vec_free(&chosen.points);
}

static void copy_metadata(const struct extractor *extractor, const struct metadata *whole,
			  struct chunk *chunk)
{
	struct metadata *metadata = &chunk->metadata, bare = *whole;
	CLEANUP(dict_free) struct dict pids = {};

	bare.spans.len = bare.notes.len = 0;
	metadata_merge(metadata, &bare);
	vec_each(span, &whole->spans)
		if (span_length(span_overlap(*span, extractor->selection.span)))
			vec_push(&metadata->spans, span_overlap(*span, extractor->selection.span));
	for (uint32_t i = 0; i < dict_count(&chunk->profile.tasks); i++)
		profile_intern(&pids, profile_task(&chunk->profile, i)->pid);
	vec_each(note, &whole->notes)
		if (!note->pid || dict_find(&pids, &note->pid, sizeof(note->pid)) != DICT_MISSING)
			metadata_add_note(metadata, note->pid, note->text);
	metadata->stored = 0;
	vec_each(row, &chunk->profile.rows)
		metadata->stored += row->samples;
	metadata->seen = metadata->stored + metadata_total_lost(metadata);
	if (!*metadata->source_id)
		memcpy(metadata->source_id, whole->id, sizeof(metadata->source_id));
}

static bool is_cut(const struct extractor *extractor, const struct metadata *whole,
		   const struct chunk *chunk)
{
	struct time_span wanted = extractor->selection.span;
	bool is_short = false;

	vec_each(span, &whole->spans)
		is_short |= span->start < wanted.start || span->end > wanted.end;
	return is_short || extractor->request->redactor ||
	       chunk->metadata.stored != whole->stored ||
	       chunk->profile.vitals.points.len != extractor->profile.vitals.points.len;
}

/* Gives a cut minute its own ID, so that it cannot pass for the whole. Equal cuts get equal IDs. */
static void name_cut(struct metadata *metadata, const struct segment_body *body)
{
	autobuf struct buf identity = {};

	buf_printf(&identity, "%s %lu", metadata->source_id,
		   XXH3_64bits(body->bytes.at, body->bytes.len));
	vec_each(span, &metadata->spans)
		buf_printf(&identity, " %ld %ld", span->start, span->end);

	XXH128_hash_t id = XXH3_128bits(identity.at, identity.len);

	text_hex(metadata->id, &id, sizeof(id));
}

/* Parked time is kept by the minute, so a part of a minute gets its share of each row. */
static void copy_parked_rows(struct extractor *extractor, const struct metadata *metadata,
			     struct profile_map *map)
{
	int64_t recorded = 0, selected = 0;

	vec_each(span, &metadata->spans) {
		recorded += span_length(*span);
		selected += span_length(span_overlap(*span, extractor->selection.span));
	}
	vec_each(row, &extractor->profile.rows) {
		struct row part = *row;

		if (selected < recorded)
			part.weight = (uint64_t)((double)row->weight * (double)selected /
						 (double)recorded);
		if (part.weight && row_filter_has_sample(&extractor->filter, row))
			profile_map_add_row(map, &part, metadata->counters.len);
	}
}

static void copy_rows(struct extractor *extractor, const struct metadata *metadata,
		      struct profile_map *map)
{
	vec_each(row, &extractor->profile.rows)
		if (row_filter_has_time(&extractor->filter, row) &&
		    row_filter_has_sample(&extractor->filter, row))
			profile_map_add_row(map, row, metadata->counters.len);
}

static void add_to_bundle(void *context, const struct metadata *metadata)
{
	struct extractor *extractor = context;
	const struct extract_request *request = extractor->request;
	CLEANUP(chunk_free) struct chunk chunk;
	CLEANUP(profile_map_free) struct profile_map map = { &extractor->profile, &chunk.profile };

	chunk_init(&chunk);
	row_filter_enter(&extractor->filter, metadata);
	(metadata_is_of_waits(metadata) && streq(metadata->event, PARKED_EVENT)
		 ? copy_parked_rows
		 : copy_rows)(extractor, metadata, &map);
	copy_vitals(extractor, &chunk.profile);
	copy_metadata(extractor, metadata, &chunk);
	if (extractor->error || (!chunk.metadata.spans.len && !chunk.metadata.stored))
		return;

	CLEANUP(segment_body_free) struct segment_body body = {};
	bool needs_name = is_cut(extractor, metadata, &chunk);

	if (request->redactor)
		redact_chunk(request->redactor, &chunk);
	if (!extractor->out->len)
		chunk.metadata.bundle = bundle_times_to_json(&request->times);
	extractor->error = segment_pack(&chunk.metadata, &chunk.profile, ZSTD_LEVEL, &body);
	if (extractor->error)
		return;
	if (needs_name)
		name_cut(&chunk.metadata, &body);
	extractor->error = segment_join(&chunk.metadata, &body, ZSTD_LEVEL, extractor->out);
	if (extractor->out->len > MAX_FRAME_BYTES)
		extractor->error = -EFBIG;
}

struct bundle_times extract_choose_times(struct time_span asked, struct time_span recorded,
					 int64_t baseline)
{
	/* The first slice may start before the recorder did. */
	struct time_span span = { MAX(asked.start, recorded.start / MINUTE * MINUTE),
				  recorded.end };

	if (baseline == DEFAULT_BASELINE)
		baseline = MIN(MAX(span_length(span), MIN_BASELINE), MAX_BASELINE);
	return (struct bundle_times){ span,
				      span.start - (asked.start ? MIN(baseline, span.start) : 0) };
}

int extract_bundle(const struct extract_request *request, struct buf *out,
		   struct source_outcome *outcome)
{
	struct extractor extractor = { request, *request->selection, .out = out };

	extractor.selection.span =
		(struct time_span){ request->times.baseline_start, request->times.selected.end };
	extractor.selection.time = TIME_CPU;
	extractor.filter = (struct row_filter){ &extractor.selection, &extractor.profile };
	profile_init(&extractor.profile);

	int error = source_find_newest(request->selection, &extractor.event);

	if (!error)
		error = source_read(&extractor.selection,
				    &(struct source_reader){ &extractor.profile, ALL_SECTIONS,
							     wants_file, add_to_bundle,
							     request->show_progress, &extractor,
							     .aggregation = NO_AGGREGATION },
				    outcome);
	metadata_free(&extractor.event);
	row_filter_free(&extractor.filter);
	profile_free(&extractor.profile);
	return error ?: extractor.error;
}
