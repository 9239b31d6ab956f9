#include "store/retention/thinning.h"

#include <errno.h>
#include <sys/file.h>

#include "base/log.h"
#include "base/text.h"
#include "store/archive/block_names.h"
#include "store/archive/folder_locks.h"
#include "store/blocks/piece_codec.h"

/* The others may be missing on a host with very many processes. */
#define NEEDED_TABLES (ALL_TABLES & ~TABLES_OF_TASKS)

struct day {
	struct thinning *thinning;
	struct time_span span;
	struct day_listing listing;
	int folder;
	char *path;
	struct dict names;  /* of the listing's files, as blocks spell them */
	struct block whole; /* the day's block, with no files if there is none */
};

static bool is_done(const struct day *day)
{
	return !day->thinning->wanted_bytes || day->thinning->was_held_up;
}

static bool is_free_of_readers(const struct day *day, struct time_span span)
{
	struct thinning *thinning = day->thinning;

	thinning->was_held_up |=
		thinning->waits_for_readers &&
		(readers_are_at(thinning->archive, span) || readers_are_at(day->folder, span));
	return !thinning->was_held_up;
}

/* Returns NULL if the file is gone, or if another has its name now. */
static const struct kept_file *find_file(const struct day *day, const struct covered_file *covered)
{
	uint32_t number = dict_find_text(&day->names, covered->name);

	if (number >= day->listing.files.len)
		return NULL;

	const struct kept_file *file = &day->listing.files.at[number];
	autofree char *path = must_asprintf("/proc/self/fd/%d/%s", file->folder, file->name);

	return !file->is_block && covered_file_is(covered, &(struct archive_file){ path }) ? file
											   : NULL;
}

static void delete_file(struct day *day, const struct kept_file *file)
{
	struct thinning *thinning = day->thinning;

	if (!kept_file_delete(file))
		return;
	thinning->wanted_bytes -= MIN(thinning->wanted_bytes, file->bytes);
	thinning->files_deleted++;
	span_include(&thinning->thinned, file->span);
}

static struct time_span part_around(int64_t time, int64_t length)
{
	return (struct time_span){ time / length * length, time / length * length + length };
}

static bool has_pieces(const struct block *block, int64_t length)
{
	vec_each(file, &block->files)
		if (file->is_summed &&
		    !block_has_piece(block, part_around(file->minute, length), NEEDED_TABLES))
			return false;
	return block->parts.len;
}

/* The day's block lists its hours' files in their order. */
static bool day_block_has(const struct day *day, const struct block *hour)
{
	size_t count = 0;

	vec_each(file, &day->whole.files) {
		if (file->minute < hour->span.start || file->minute >= hour->span.end)
			continue;
		if (count == hour->files.len ||
		    file->is_summed != hour->files.at[count].is_summed ||
		    memcmp(file->id, hour->files.at[count].id, sizeof(file->id)) != 0)
			return false;
		count++;
	}
	return count == hour->files.len;
}

/* The compactor holds the folder's lock while it works, and may be replacing the block. */
static bool lock_out_compactor(struct day *day)
{
	bool is_locked = !flock(day->folder, LOCK_EX | LOCK_NB);

	day->thinning->was_held_up |= !is_locked && day->thinning->waits_for_readers;
	return is_locked;
}

/* Checks every byte, and gives the block its thinned name. It then ages as its newest file did. */
static bool make_thinned(struct day *day, struct block *block, int64_t aged_from)
{
	struct short_text name = block_name(block->span, false);
	const struct timespec times[2] = { { aged_from / SECOND }, { aged_from / SECOND } };
	int error = block_check(block);

	if (error == -EBADMSG) {
		log_warning("the block %s is damaged, and is removed to be made again", name.text);
		unlinkat(day->folder, name.text, 0);
	}
	block->is_thinned = !error &&
			    !utimensat(day->folder, name.text, times, AT_SYMLINK_NOFOLLOW) &&
			    !renameat(day->folder, name.text, day->folder,
				      block_name(block->span, true).text) &&
			    !fsync(day->folder);
	return block->is_thinned;
}

/* A minute that someone has deleted must not come back, so all have to be there. */
static bool take_over_hour(struct day *day, struct block *hour)
{
	int64_t aged_from = 0;

	if (!has_pieces(hour, SHORTEST_BLOCK) || !lock_out_compactor(day))
		return false;
	vec_each(covered, &hour->files) {
		const struct kept_file *file = find_file(day, covered);

		if (covered->is_summed && !file)
			return false;
		aged_from = MAX(aged_from, file ? file->aged_from : 0);
	}
	/* Readers would take an outdated block of the day in place of this one. */
	if (!day_block_has(day, hour))
		unlinkat(day->folder, block_name(day->span, false).text, 0);
	return make_thinned(day, hour, aged_from);
}

/* The minutes of one piece go together, since readers cannot use a part of them with it. */
static void thin_slot(struct day *day, const struct block *block, struct time_span slot,
		      bool with_notable)
{
	autovec VEC(const struct kept_file *) files = {};

	vec_each(covered, &block->files) {
		if (!covered->is_summed || covered->minute < slot.start ||
		    covered->minute >= slot.end)
			continue;
		if (covered->is_notable && !with_notable)
			return;

		const struct kept_file *file = find_file(day, covered);

		if (file)
			vec_push(&files, file);
	}
	if (files.len && is_free_of_readers(day, slot))
		vec_each(file, &files)
			delete_file(day, *file);
}

static bool has_minute_in(const struct day *day, struct time_span span)
{
	vec_each(file, &day->listing.files)
		if (!file->is_block && spans_meet(file->span, span))
			return true;
	return false;
}

static void thin_minutes(struct day *day, struct time_span span, bool with_notable, int64_t until)
{
	CLEANUP(block_close) struct block hour = {};
	const struct block *block = day->whole.is_thinned ? &day->whole : &hour;

	if (!day->whole.is_thinned && block_open(day->path, span, &hour))
		return;
	if (!block->is_thinned && !take_over_hour(day, &hour))
		return;
	for (struct time_span slot = part_around(span.start, SHORTEST_BLOCK);
	     slot.end <= MIN(span.end, until) && !is_done(day);
	     slot = part_around(slot.end, SHORTEST_BLOCK))
		thin_slot(day, block, slot, with_notable);
}

static bool take_over_day(struct day *day)
{
	int64_t aged_from = 0;
	size_t count = 0;

	if (!has_pieces(&day->whole, HOUR) || !lock_out_compactor(day))
		return false;
	vec_each(file, &day->listing.files) {
		CLEANUP(block_close) struct block hour = {};

		if (!file->is_block)
			continue;
		if (block_open(day->path, file->span, &hour) || !day_block_has(day, &hour))
			return false;
		count += hour.files.len;
		aged_from = MAX(aged_from, file->aged_from);
	}
	return count == day->whole.files.len && make_thinned(day, &day->whole, aged_from);
}

static void thin_hours(struct day *day)
{
	if (!is_free_of_readers(day, day->span) || !(day->whole.is_thinned || take_over_day(day)))
		return;
	vec_each(file, &day->listing.files)
		if (file->is_block && span_length(file->span) == HOUR && !is_done(day))
			delete_file(day, file);
}

void thin_day(struct thinning *thinning, int64_t start, enum thinning_step step, int64_t until)
{
	struct day day = { thinning, { start, start + DAY }, day_list(thinning->archive, start) };

	if (!day.listing.folders.len)
		return;
	day.folder = day.listing.folders.at[0];
	day.path = must_asprintf("/proc/self/fd/%d", day.folder);
	vec_each(file, &day.listing.files) {
		autofree char *name = must_asprintf("%s%s%s", file->event_folder ?: "",
						    file->event_folder ? "/" : "", file->name);

		dict_add_text(&day.names, name);
	}

	bool has_whole = !block_open(day.path, day.span, &day.whole);

	if (step == THIN_HOURS && has_whole && day.span.end <= until)
		thin_hours(&day);
	for (struct time_span hour = part_around(start, HOUR);
	     step != THIN_HOURS && (has_whole || !day.whole.is_thinned) &&
	     hour.start < day.span.end && hour.start + SHORTEST_BLOCK <= until && !is_done(&day);
	     hour = part_around(hour.end, HOUR))
		if (has_minute_in(&day, hour))
			thin_minutes(&day, hour, step == THIN_NOTABLE_MINUTES, until);
	block_close(&day.whole);
	dict_free(&day.names);
	free(day.path);
	day_listing_free(&day.listing);
}
