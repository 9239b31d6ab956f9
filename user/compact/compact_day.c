#include "compact/compact_day.h"

#include <errno.h>
#include <sys/file.h>

#include "base/dict.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "compact/build.h"
#include "compact/notable.h"
#include "store/archive/block_names.h"
#include "store/format/format.h"

struct day {
	const char *path;
	struct compaction *compaction;
	int folder;
	int64_t now;
	/* The minutes of thinned hours are left out, since no block is made from those again. */
	catalog finished, open;
	uint32_t thinned_hours;
	bool is_thinned;
};

struct file_run {
	const struct archive_file *at;
	size_t len;
};

static struct file_run files_in(const catalog *files, struct time_span span)
{
	struct file_run run = {};

	vec_each(file, files)
		if (file->minute >= span.start && file->minute < span.end && !run.len++)
			run.at = file;
	return run;
}

static uint32_t hour_bit(int64_t time)
{
	return 1U << time % DAY / HOUR;
}

static bool has_samples(const struct day *day, struct time_span span)
{
	return files_in(&day->finished, span).len ||
	       day->thinned_hours & (span_length(span) == DAY ? ~0U : hour_bit(span.start));
}

/* A minute's file is finished soon after it ends. One that a crash left open is not awaited. */
static bool is_over(const struct day *day, struct time_span span)
{
	return span.end + (files_in(&day->open, span).len ? SHORTEST_BLOCK : 0) <= day->now;
}

static bool is_eaten(const struct day *day, struct time_span span)
{
	return day->compaction->eaten_minute >= span.start &&
	       day->compaction->eaten_minute < span.end;
}

static bool covers(const struct block *block, struct file_run files)
{
	CLEANUP(dict_free) struct dict names = {};

	vec_each(covered, &block->files)
		dict_add_text(&names, covered->name);
	vec_each(file, &files) {
		uint32_t number = dict_find_text(&names, archive_file_name(file));

		if (number >= block->files.len || !covered_file_is(&block->files.at[number], file))
			return false;
	}
	return true;
}

static bool is_current(const struct day *day, struct time_span span)
{
	struct file_run files = files_in(&day->finished, span);
	CLEANUP(block_close) struct block block;
	int error = block_open(day->path, span, &block)
			    ?: day->compaction->checks_parts ? block_check(&block)
							     : 0;
	uint32_t thinned_hours = 0;
	size_t others = 0;

	if (error == -EBADMSG)
		log_warning("%s is damaged, and %s", block.path,
			    block.is_thinned ? "cannot be made again, since it is thinned"
					     : "is made again");
	day->compaction->has_lasting_damage |= error == -EBADMSG && block.is_thinned;
	if (block.is_thinned)
		return true;
	vec_each(file, &block.files) {
		thinned_hours |= day->thinned_hours & hour_bit(file->minute);
		others += !(day->thinned_hours & hour_bit(file->minute));
	}
	return !error && (others == files.len || is_eaten(day, span)) && covers(&block, files) &&
	       (span_length(span) < DAY || thinned_hours == day->thinned_hours);
}

static void remove_block(const struct day *day, struct time_span span)
{
	unlinkat(day->folder, block_name(span, false).text, 0);
}

static int64_t shorter_length(struct time_span span)
{
	return span_length(span) == DAY ? HOUR : SHORTEST_BLOCK;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name to declare */
#define each_shorter(part, span)                                                            \
	for (struct time_span part = { (span).start, (span).start + shorter_length(span) }; \
	     part.start < (span).end;                                                       \
	     part = (struct time_span){ part.end, part.end + span_length(part) })
/* NOLINTEND(bugprone-macro-parentheses) */

static int merge(const struct day *day, struct time_span span)
{
	autovec VEC(struct block) blocks = {};
	autovec time_span_vec notable =
		span_length(span) == HOUR ? notable_times(span) : (time_span_vec){};
	int error = 0;

	each_shorter(part, span)
		if (!error && has_samples(day, part))
			error = block_open(day->path, part, vec_grow_to(&blocks, blocks.len));
	error = error ?: build_from_blocks(day->path, span, blocks.at, blocks.len, &notable);
	vec_each(block, &blocks) {
		/* Then the next round makes it again. */
		if (error == -EBADMSG)
			remove_block(day, block->span);
		block_close(block);
	}
	return error;
}

/* They stay if the hour was too large to sum. */
static void remove_shortest(const struct day *day, struct time_span hour)
{
	CLEANUP(block_close) struct block block;

	if (!block_open(day->path, hour, &block) && block.parts.len)
		each_shorter(part, hour)
			remove_block(day, part);
}

/* NOLINTNEXTLINE(misc-no-recursion): there are three lengths */
static int update(const struct day *day, struct time_span span)
{
	struct file_run files = files_in(&day->finished, span);
	int64_t length = span_length(span);
	bool is_wanted =
		has_samples(day, span) && is_over(day, span) &&
		!(length == DAY && is_eaten(day, span) && day->compaction->spares_eaten_day);
	bool is_done = is_wanted && is_current(day, span);
	int error = 0;

	if (day->is_thinned)
		return 0;
	if (!has_samples(day, span) || (is_wanted && !is_done))
		remove_block(day, span);
	if (length == DAY || (length == HOUR && !is_done))
		each_shorter(part, span)
			error = error ?: update(day, part);
	if (!error && is_wanted && !is_done) {
		error = length == SHORTEST_BLOCK
				? build_from_minutes(day->path, span, files.at, files.len)
				: merge(day, span);
		day->compaction->blocks_made += !error;
	}
	if (!error && is_wanted && length == HOUR)
		remove_shortest(day, span);
	return error;
}

static int list_files(struct day *day, struct time_span span)
{
	autovec catalog all = {};
	CLEANUP(catalog_free) catalog unneeded = {};
	int error = catalog_list_with_thinned(day->path, span, &all);

	catalog_sort(&all);
	vec_each(file, &all) {
		day->is_thinned |= file->thinned_ns == DAY;
		day->thinned_hours |= file->thinned_ns ? hour_bit(file->minute) : 0;
	}
	/* Those without a minute in their names fall outside every span. */
	vec_each(file, &all) {
		bool is_needed = file->minute == MINUTE_UNKNOWN ||
				 !(day->thinned_hours & hour_bit(file->minute));

		vec_push(!is_needed	 ? &unneeded
			 : file->is_open ? &day->open
					 : &day->finished,
			 *file);
	}
	return error;
}

int compact_day(const char *path, int64_t start, struct compaction *compaction)
{
	struct time_span span = { start, start + DAY };
	autoclose int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	/* Retention may have just removed it. */
	int error = folder < 0 || flock(folder, LOCK_EX) ? -errno : 0;
	struct day day = { path, compaction, folder, clock_read(CLOCK_REALTIME) };

	error = error ?: list_files(&day, span) ?: update(&day, span);
	unlinkat(folder, BLOCK_DRAFT_NAME, 0);
	catalog_free(&day.finished);
	catalog_free(&day.open);
	if (!error || error == -ENOENT || error == -ENOTDIR)
		return 0;
	log_warning("cannot make the blocks of %s: %s", path,
		    error == -EBADMSG ? "one of them is damaged" : strerror(-error));
	return error;
}
