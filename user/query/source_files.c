/* Archives on disk as a source. */
#include <errno.h>

#include "archive/catalog.h"
#include "base/clock.h"
#include "query/source.h"

struct file_reader {
	const struct selection *selection;
	const struct source_reader *reader;
	struct source_outcome *outcome;
	struct dict ids_read;
};

static void list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems)
{
	vec_each(dir, &selection->dirs) {
		int error = catalog_list(*dir, span, files);

		if (error == -ENOENT)
			vec_push(problems,
				 must_asprintf("there is no archive at %s. Record one with "
					       "`flamelog record`, or name one with --dir",
					       *dir));
		else if (error)
			vec_push(problems,
				 must_asprintf("cannot read %s: %s%s", *dir, strerror(-error),
					       error == -EACCES ? ". Run it with sudo, or as the "
								  "archive's owner or group"
								: ""));
	}
	catalog_sort(files);
}

static int load_file(const char *path, struct buf *bytes)
{
	autoclose int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return file < 0 ? -errno : read_all(file, MAX_FRAME_BYTES, bytes);
}

static bool is_selected(const struct selection *selection, const struct summary *summary)
{
	return summary->minute < selection->span.end &&
	       summary->minute + MINUTE > selection->span.start &&
	       selection_has_file(selection, summary);
}

static void hand_over(struct file_reader *reader, struct summary *gathered)
{
	if (gathered->slice_ns) {
		reader->reader->take_file(reader->reader->context, gathered);
		dict_add(&reader->ids_read, gathered->id, SUMMARY_ID_LENGTH);
	}
	profile_clear_rows(reader->reader->profile);
	summary_free(gathered);
}

/* An open file's segments are handed over as one, since a point may span several drains. */
static enum segment_status read_segments(struct file_reader *reader, struct cursor rest)
{
	const struct source_reader *taker = reader->reader;
	enum segment_status status = SEGMENT_OK;
	struct summary gathered = {};

	do {
		CLEANUP(segment_free) struct segment segment;
		const struct summary *summary = &segment.summary;

		status = segment_open(&rest, &segment);
		if (status)
			break;
		if (!summary_continues(&gathered, summary))
			hand_over(reader, &gathered);
		/* A copy, or an open file whose finished form has been read, counts once. */
		if (dict_find(&reader->ids_read, summary->id, SUMMARY_ID_LENGTH) != DICT_MISSING ||
		    !is_selected(reader->selection, summary) ||
		    !taker->wants_file(taker->context, summary))
			continue;
		status = segment_read(&segment, taker->parts, taker->profile);
		if (!status)
			summary_merge(&gathered, summary);
	} while (rest.left && !status);
	hand_over(reader, &gathered);
	return status;
}

/* False if the file is an open one that has been finished since it was listed. */
static bool read_file(struct file_reader *reader, const struct archive_file *file)
{
	autobuf struct buf bytes = {};
	name_vec *problems = &reader->outcome->problems;
	int error = load_file(file->path, &bytes);

	if (error == -ENOENT && file->is_open)
		return false;
	if (error) {
		vec_push(problems,
			 must_asprintf("cannot read %s: %s", file->path, strerror(-error)));
		return true;
	}

	enum segment_status status = read_segments(reader, cursor_over(bytes.at, bytes.len));

	/* An open file's last segment may be half written. */
	if (!status || (file->is_open && status == SEGMENT_TRUNCATED))
		reader->outcome->files_read++;
	else
		vec_push(problems, must_asprintf("%s %s", file->path,
						 bytes.len ? segment_problem(status) : "is empty"));
	return true;
}

static void read_finished_form(struct file_reader *reader, int64_t minute)
{
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	list_files(reader->selection, (struct time_span){ minute, minute + MINUTE }, &files,
		   &problems_told);
	vec_each(file, &files)
		if (!file->is_open && file->minute == minute)
			read_file(reader, file);
}

void source_read(const struct selection *selection, const struct source_reader *source_reader,
		 struct source_outcome *outcome)
{
	struct file_reader reader = { selection, source_reader, outcome };
	CLEANUP(catalog_free) catalog files = {};

	list_files(selection, selection->span, &files, &outcome->problems);
	vec_each(file, &files) {
		if (!read_file(&reader, file))
			read_finished_form(&reader, file->minute);
		if (source_reader->show_progress)
			source_reader->show_progress(file - files.at + 1, files.len);
	}
	dict_free(&reader.ids_read);
}

/* "cycles" also finds "cycles:u", and "sched_switch" finds "sched:sched_switch". */
static bool event_is_called(const char *event, const char *typed)
{
	const char *colon = strchrnul(event, ':');

	return !strcasecmp(event, typed) || (*colon && !strcasecmp(colon + 1, typed)) ||
	       (strlen(typed) == (size_t)(colon - event) &&
		!strncasecmp(event, typed, strlen(typed)));
}

static bool find_event_in(const char *path, const struct selection *selection,
			  char event[EVENT_NAME_SIZE])
{
	CLEANUP(segment_free) struct segment segment = {};
	const struct summary *summary = &segment.summary;
	const char *typed = selection->event;
	autobuf struct buf bytes = {};

	if (load_file(path, &bytes) ||
	    segment_open(&(struct cursor){ (const uint8_t *)bytes.at, bytes.len }, &segment) ||
	    !is_selected(selection, summary) || (typed && !event_is_called(summary->event, typed)))
		return false;
	memcpy(event, summary->event, EVENT_NAME_SIZE);
	vec_each(exact, &summary->events)
		if (typed && !strcasecmp(exact->text, typed))
			memcpy(event, exact->text, EVENT_NAME_SIZE);
	return true;
}

void source_find_event(const struct selection *selection, char event[EVENT_NAME_SIZE])
{
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	snprintf(event, EVENT_NAME_SIZE, "%s", selection->event ?: "");
	list_files(selection, selection->span, &files, &problems_told);
	for (size_t i = files.len; i--;)
		if ((selection->event || !files.at[i].event_folder) &&
		    find_event_in(files.at[i].path, selection, event))
			return;
}

/* Widens the extent by what a file's summaries say. False if they say nothing. */
static bool add_extent(const char *path, struct time_span *extent)
{
	autobuf struct buf bytes = {};
	bool has_span = false;

	if (load_file(path, &bytes))
		return false;
	for (struct cursor rest = cursor_over(bytes.at, bytes.len); rest.left;) {
		CLEANUP(segment_free) struct segment segment;

		if (segment_open(&rest, &segment))
			break;
		vec_each(span, &segment.summary.spans) {
			*extent = (struct time_span){ MIN(extent->start, span->start),
						      MAX(extent->end, span->end) };
			has_span = true;
		}
	}
	return has_span;
}

bool source_extent(const struct selection *selection, struct time_span *extent)
{
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	*extent = (struct time_span){ INT64_MAX, 0 };
	list_files(selection, (struct time_span){ 0, INT64_MAX }, &files, &problems_told);
	for (size_t i = 0; i < files.len; i++)
		if (add_extent(files.at[i].path, extent) && files.at[i].minute != MINUTE_UNKNOWN)
			break;
	for (size_t i = files.len; i--;)
		if (add_extent(files.at[i].path, extent) &&
		    (!i || files.at[i - 1].minute != files.at[i].minute))
			break;
	return extent->start < extent->end;
}
