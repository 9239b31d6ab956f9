/* Says how a read of archives on disk would go, by planning it. */
#include <sys/stat.h>

#include "source/files/read_plan.h"
#include "source/files/source_files.h"

/* Returns the length of the sum that would be read for that moment, or a second if none is. */
static int64_t grain_at(const struct selection *selection, const struct source_reader *reader,
			int64_t time)
{
	struct selection of_day = *selection;
	struct source_outcome told = {};
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(block_query_free) struct block_query query;
	bool is_thinned = false;
	int64_t grain = SECOND;

	of_day.span = span_overlap(selection->span,
				   (struct time_span){ time / DAY * DAY, time / DAY * DAY + DAY });
	source_list_files(selection, of_day.span, &files, &told.problems);
	block_query_init(&query, &of_day, reader);
	vec_each(file, &files)
		is_thinned |= file->thinned_ns && time >= file->minute &&
			      time < archive_file_span(file).end;

	CLEANUP(read_plan_free)
	read_plan steps = is_thinned ? plan_reads(&files, &query, &told) : (read_plan){};

	vec_each(step, &steps)
		if (step->is_last_resort && time >= step->span.start && time < step->span.end)
			grain = MAX(grain, block_query_grain(&query, span_length(step->span)));
	source_outcome_free(&told);
	return grain;
}

struct time_span files_widen(const struct selection *selection, const struct source_reader *reader)
{
	struct time_span span = selection->span;
	int64_t at_start = span.start % DAY && span.start < INT64_MAX - DAY
				   ? grain_at(selection, reader, span.start)
				   : SECOND;
	int64_t at_end = span.end % DAY && span.end < INT64_MAX - DAY
				 ? grain_at(selection, reader, span.end - 1)
				 : SECOND;

	if (at_start > SECOND)
		span.start = span.start / at_start * at_start;
	if (at_end > SECOND)
		span.end = (span.end + at_end - 1) / at_end * at_end;
	return span;
}

bool files_estimate(const struct selection *selection, const struct source_reader *reader,
		    struct source_effort *effort)
{
	CLEANUP(source_outcome_free) struct source_outcome untold = {};
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(block_query_free) struct block_query query;
	struct stat status;

	source_list_files(selection, selection->span, &files, &untold.problems);
	block_query_init(&query, selection, reader);

	CLEANUP(read_plan_free) read_plan steps = plan_reads(&files, &query, &untold);

	vec_each(step, &steps) {
		effort->sums += !!step->block;
		if (step->block || step->files.at[0]->event_folder)
			continue;
		effort->minutes++;
		effort->bytes += stat(step->files.at[0]->path, &status) ? 0 : status.st_size;
	}
	return true;
}
