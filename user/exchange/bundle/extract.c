#include "exchange/bundle/extract.h"

#include <errno.h>
#include <xxhash.h>

#include "analysis/core/row_filter.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_name.h"
#include "model/profile_map.h"

#define ZSTD_LEVEL 9

struct extractor {
	const struct extract_request *request;
	struct selection selection;
	struct summary event; /* the one that the selection names */
	struct profile profile;
	struct row_filter filter;
	struct buf *out;
	int error;
};

static bool wants_file(const void *context, const struct summary *summary)
{
	const struct extractor *extractor = context;

	return !extractor->selection.event || streq(summary->event, extractor->event.event) ||
	       summary_is_primary(summary);
}

/* The subjects of the selected tasks' vitals. The cgroups above theirs name their owners. */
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

static void copy_summary(const struct extractor *extractor, const struct summary *whole,
			 struct part *part)
{
	struct summary *summary = &part->summary, bare = *whole;
	CLEANUP(dict_free) struct dict pids = {};

	bare.spans.len = bare.notes.len = 0;
	summary_merge(summary, &bare);
	vec_each(span, &whole->spans)
		if (span_length(span_overlap(*span, extractor->selection.span)))
			vec_push(&summary->spans, span_overlap(*span, extractor->selection.span));
	for (uint32_t i = 0; i < dict_count(&part->profile.tasks); i++)
		profile_intern(&pids, profile_task(&part->profile, i)->pid);
	vec_each(note, &whole->notes)
		if (!note->pid || dict_find(&pids, &note->pid, sizeof(note->pid)) != DICT_MISSING)
			summary_add_note(summary, note->pid, note->text);
	summary->stored = 0;
	vec_each(row, &part->profile.rows)
		summary->stored += row->samples;
	summary->seen = summary->stored + summary_total_lost(summary);
	if (!*summary->source_id)
		memcpy(summary->source_id, whole->id, sizeof(summary->source_id));
}

static bool is_cut(const struct extractor *extractor, const struct summary *whole,
		   const struct part *part)
{
	struct time_span wanted = extractor->selection.span;
	bool is_short = false;

	vec_each(span, &whole->spans)
		is_short |= span->start < wanted.start || span->end > wanted.end;
	return is_short || extractor->request->redactor || part->summary.stored != whole->stored ||
	       part->profile.vitals.points.len != extractor->profile.vitals.points.len;
}

/* Under the whole minute's ID, a part would pass for the whole. Equal parts get equal IDs. */
static void name_cut(struct summary *summary, const struct segment_body *body)
{
	autobuf struct buf identity = {};

	buf_printf(&identity, "%s %lu", summary->source_id,
		   XXH3_64bits(body->bytes.at, body->bytes.len));
	vec_each(span, &summary->spans)
		buf_printf(&identity, " %ld %ld", span->start, span->end);

	XXH128_hash_t id = XXH3_128bits(identity.at, identity.len);

	text_hex(summary->id, &id, sizeof(id));
}

static void take_file(void *context, const struct summary *summary)
{
	struct extractor *extractor = context;
	const struct extract_request *request = extractor->request;
	CLEANUP(part_free) struct part part;
	CLEANUP(profile_map_free) struct profile_map map = { &extractor->profile, &part.profile };

	part_init(&part);
	row_filter_enter(&extractor->filter, summary);
	vec_each(row, &extractor->profile.rows)
		if (row_filter_has_time(&extractor->filter, row) &&
		    row_filter_has_sample(&extractor->filter, row))
			profile_map_add_row(&map, row, summary->counters.len);
	copy_vitals(extractor, &part.profile);
	copy_summary(extractor, summary, &part);
	if (extractor->error || (!part.summary.spans.len && !part.summary.stored))
		return;

	CLEANUP(segment_body_free) struct segment_body body = {};
	bool needs_name = is_cut(extractor, summary, &part);

	if (request->redactor)
		redact_part(request->redactor, &part);
	if (!extractor->out->len)
		part.summary.bundle = bundle_times_to_json(&request->times);
	extractor->error = segment_pack(&part.summary, &part.profile, ZSTD_LEVEL, &body);
	if (extractor->error)
		return;
	if (needs_name)
		name_cut(&part.summary, &body);
	extractor->error = segment_join(&part.summary, &body, ZSTD_LEVEL, extractor->out);
	if (extractor->out->len > MAX_FRAME_BYTES)
		extractor->error = -EFBIG;
}

int extract_bundle(const struct extract_request *request, struct buf *out,
		   struct source_outcome *outcome)
{
	struct extractor extractor = { request, *request->selection, .out = out };

	extractor.selection.span =
		(struct time_span){ request->times.baseline_start, request->times.selected.end };
	extractor.filter = (struct row_filter){ &extractor.selection, &extractor.profile };
	profile_init(&extractor.profile);
	source_find_newest(request->selection, &extractor.event);
	source_read(&extractor.selection,
		    &(struct source_reader){ &extractor.profile, ALL_PARTS, wants_file, take_file,
					     request->show_progress, &extractor },
		    outcome);
	summary_free(&extractor.event);
	row_filter_free(&extractor.filter);
	profile_free(&extractor.profile);
	return extractor.error;
}
