#include "analysis/explain/history/reach.h"

#include <sys/stat.h>

#include "source/files/read_plan.h"
#include "source/files/source_files.h"

/* This is about one minute of a busy host. */
#define MAX_BYTES (2 << 20)
/* Opening a file costs as much as decoding this many bytes. */
#define BYTES_OF_OPENING 1024
/* Beside blocks there may be a few minutes that are damaged, or too new to have been summed. */
#define MAX_STRAY_FILES 10

static bool pay_for_files(struct reach *reach, const string_vec *paths)
{
	uint64_t bytes = reach->bytes;

	vec_each(path, paths) {
		struct stat status;

		bytes += BYTES_OF_OPENING + (stat(*path, &status) ? 0 : status.st_size);
		if (bytes > MAX_BYTES)
			return false;
	}
	reach->bytes = bytes;
	return true;
}

bool reach_covers(struct reach *reach, struct time_span span)
{
	if (reach->selection->clickhouse.url)
		return false;

	struct selection selection = *reach->selection;
	const struct source_reader reader = { .sections = ALL_SECTIONS,
					      .aggregation = reach->aggregation };
	CLEANUP(source_outcome_free) struct source_outcome untold = {};
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(block_query_free) struct block_query query;
	autovec string_vec unsummed = {};
	bool has_pieces = false;

	selection.span = span;
	source_list_files(&selection, span, &files, &untold.problems);
	block_query_init(&query, &selection, &reader);

	CLEANUP(read_plan_free) read_plan steps = plan_reads(&files, &query, &untold);

	vec_each(step, &steps) {
		if (step->block)
			has_pieces = true;
		else if (!step->files.at[0]->event_folder)
			vec_push(&unsummed, step->files.at[0]->path);
	}
	return (has_pieces && unsummed.len <= MAX_STRAY_FILES) || pay_for_files(reach, &unsummed);
}

struct time_span reach_back(struct reach *reach, struct time_span span)
{
	int64_t start = span.end;

	while (start > span.start) {
		struct time_span day = { MAX((start - 1) / DAY * DAY, span.start), start };

		if (!reach_covers(reach, day))
			break;
		start = day.start;
	}
	return (struct time_span){ start, span.end };
}
