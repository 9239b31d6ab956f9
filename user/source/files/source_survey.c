/* Finds out what archives on disk hold, from the files' names and metadata alone. */
#include "base/clock.h"
#include "base/text.h"
#include "source/files/source_files.h"
#include "store/archive/chunk.h"

/* Passes the metadata of each file that is surveyed to `look`. */
struct survey {
	void (*look)(struct survey *survey, const struct metadata *metadata);
	const struct selection *selection;
	struct metadata *newest;
	struct time_span extent;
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

/* Returns false if the file cannot be read or is damaged. */
static bool survey_file(struct survey *survey, const struct archive_file *file)
{
	autofree char *problem_told = NULL;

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
	struct survey survey = { look_for_event, selection, metadata };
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
		survey->extent = span_around(
			survey->extent, (struct time_span){ file->minute, file->minute + MINUTE });
}

int files_extent(const struct selection *selection, struct time_span near, struct time_span *extent)
{
	struct survey survey = { widen_extent, .extent = { INT64_MAX, 0 } };
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	source_list_files(selection, near, &files, &problems_told);
	/* Files without a minute in their names come first. */
	for (size_t i = 0; i < files.len && files.at[i].minute < survey.extent.start; i++)
		add_to_extent(&survey, &files.at[i]);
	for (size_t i = files.len; i-- && files.at[i].minute + MINUTE > survey.extent.end;)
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
