/* Finds out what archives on disk hold, from the files' names and metadata alone. */
#include "base/clock.h"
#include "base/text.h"
#include "source/files/source_files.h"
#include "store/archive/chunk.h"
#include "store/blocks/piece_codec.h"

/* Passes the metadata of each file that is surveyed to `look`. */
struct survey {
	void (*look)(struct survey *survey, const struct metadata *metadata);
	const struct selection *selection;
	struct metadata *newest;
	struct time_span extent;
	struct time_span near; /* of a thinned block, only the minutes that touch it are shown */
};

static unsigned want_nothing(const void *context, const struct metadata *metadata)
{
	return 0;
}

static void show_metadata(void *context, struct chunk *chunk)
{
	((struct survey *)context)->look(context, &chunk->metadata);
	chunk_free(chunk);
}

static void keep_minutes_near(struct metadata *metadata, struct time_span near)
{
	struct time_span minutes = { near.start / MINUTE * MINUTE,
				     (MIN(near.end, INT64_MAX - MINUTE) + MINUTE - 1) / MINUTE *
					     MINUTE };
	size_t kept = 0;

	vec_each(span, &metadata->spans)
		if (spans_meet(*span, minutes))
			metadata->spans.at[kept++] = span_overlap(*span, minutes);
	metadata->spans.len = kept;
}

static bool survey_block(struct survey *survey, const struct archive_file *file,
			 struct time_span span)
{
	autofree char *day =
		must_asprintf("%.*s.", (int)(basename(file->path) - file->path), file->path);
	struct piece_request request = { archive_file_span(file) };
	CLEANUP(block_close) struct block block;
	CLEANUP(piece_free) struct piece piece = {};

	if (block_open(day, span, &block) || piece_read(&block, NULL, &request, &piece))
		return false;
	/* Later recordings come last, and are to be looked at first. */
	for (size_t i = piece.recordings.len; i--;) {
		struct metadata *metadata = &piece.recordings.at[i].metadata;

		keep_minutes_near(metadata, survey->near);
		if (metadata->spans.len &&
		    !(survey->newest && survey->newest->slice_ns &&
		      selection_means_event(survey->selection, survey->newest)))
			survey->look(survey, metadata);
	}
	return true;
}

/* Returns false if the file cannot be read or is damaged. */
static bool survey_file(struct survey *survey, const struct archive_file *file)
{
	autofree char *problem_told = NULL;
	int64_t day = file->minute / DAY * DAY;

	/* The day's block has a piece for each hour too. */
	if (file->thinned_ns)
		return survey_block(survey, file, archive_file_span(file)) ||
		       survey_block(survey, file, (struct time_span){ day, day + DAY });
	chunks_read(file, &(struct chunk_request){ want_nothing, NULL, show_metadata, survey },
		    &problem_told);
	return !problem_told;
}

static void look_for_event(struct survey *survey, const struct metadata *metadata)
{
	const struct selection *selection = survey->selection;

	if (!selection_has_file(selection, metadata) ||
	    (!selection_means_event(selection, metadata) &&
	     (selection->event || survey->newest->slice_ns)))
		return;
	metadata_free(survey->newest);
	metadata_merge(survey->newest, metadata);
}

int files_find_newest(const struct selection *selection, struct metadata *metadata)
{
	struct survey survey = { look_for_event, selection, metadata, .near = selection->span };
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	source_list_files(selection, selection->span, &files, &problems_told);
	/* Waits are traced seldom, so a search through every minute would be long. */
	for (size_t i = files.len;
	     streq(selection->event ?: "", LOCK_WAIT_EVENT) && i-- && !metadata->slice_ns;)
		if (files.at[i].event_folder)
			survey_file(&survey, &files.at[i]);
	for (size_t i = files.len; i-- && !metadata->slice_ns;)
		if (selection->event || !files.at[i].event_folder)
			survey_file(&survey, &files.at[i]);
	return 0;
}

static void widen_extent(struct survey *survey, const struct metadata *metadata)
{
	vec_each(span, &metadata->spans)
		survey->extent = span_around(survey->extent, *span);
}

/* An unreadable file still widens the extent, so that whoever reads that time is warned of it. */
static void add_to_extent(struct survey *survey, const struct archive_file *file)
{
	if (!survey_file(survey, file) && file->minute != MINUTE_UNKNOWN)
		survey->extent = span_around(survey->extent, archive_file_span(file));
}

int files_extent(const struct selection *selection, struct time_span near, struct time_span *extent)
{
	struct survey survey = { widen_extent, .extent = { INT64_MAX, 0 }, near };
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	source_list_files(selection, near, &files, &problems_told);
	/* Files without a minute in their names come first. */
	for (size_t i = 0; i < files.len && files.at[i].minute < survey.extent.start; i++)
		add_to_extent(&survey, &files.at[i]);
	for (size_t i = files.len; i--;)
		if (files.at[i].minute != MINUTE_UNKNOWN &&
		    archive_file_span(&files.at[i]).end > survey.extent.end)
			add_to_extent(&survey, &files.at[i]);
	if (problems_told.len)
		vec_each(dir, &selection->dirs)
			survey.extent = span_around(survey.extent, catalog_closed_days(*dir, near));
	*extent = survey.extent;
	return 0;
}

/*
 * This looks for a recent open file. Trying the folder's lock would tell for sure, but could keep a
 * recorder from starting.
 */
int files_are_growing(const struct selection *selection, bool *is_growing)
{
	int64_t now = clock_read(CLOCK_REALTIME);
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	source_list_files(selection, (struct time_span){ now - 2 * MINUTE, now + MINUTE }, &files,
			  &problems_told);
	*is_growing = false;
	vec_each(file, &files)
		*is_growing |= file->is_open;
	return 0;
}
