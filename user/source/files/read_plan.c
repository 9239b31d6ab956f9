#include "source/files/read_plan.h"

#include <errno.h>

#include "base/text.h"
#include "store/archive/block_names.h"

#define SLOTS_A_DAY (DAY / SHORTEST_BLOCK)

#define ALL_HOURS ((1U << DAY / HOUR) - 1)

/* The lengths of blocks and their pieces, in the order in which they are tried. */
static const struct level {
	int64_t block, piece;
	unsigned first_block; /* an index into a day's blocks */
} levels[] = {
	{ DAY, DAY, 0 },
	{ DAY, 6 * HOUR, 0 },
	{ DAY, HOUR, 0 },
	{ HOUR, HOUR, 1 },
	{ HOUR, SHORTEST_BLOCK, 1 },
	{ SHORTEST_BLOCK, SHORTEST_BLOCK, 1 + DAY / HOUR },
};

struct slot {
	bool has_files, is_covered;
	bool is_short; /* a selected minute of it is gone */
};

struct opened_block {
	struct shared_block *shared;
	int error;
};

/* The finished files of one day's folder. */
struct day {
	char *path;
	int64_t start;
	struct dict names;
	/* They are by the numbers of their names, and NULL once planned. */
	VEC(const struct archive_file *) files;
	uint32_t thinned_hours;
	struct slot slots[SLOTS_A_DAY];
	struct opened_block blocks[1 + DAY / HOUR + SLOTS_A_DAY];
};

struct planner {
	const struct block_query *query;
	struct source_outcome *outcome;
	struct time_span within; /* no piece reaches outside it */
	unsigned first_level;
	read_plan steps;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `slot` and `piece` are names to declare */
#define each_slot(slot, day, span)                                                            \
	for (struct slot *slot = slot_at(day, (span).start); slot < slot_at(day, (span).end); \
	     slot++)
#define each_piece(piece, day, length)                                           \
	for (struct time_span piece = { (day)->start, (day)->start + (length) }; \
	     piece.start < (day)->start + DAY;                                   \
	     piece = (struct time_span){ piece.end, piece.end + (length) })
/* NOLINTEND(bugprone-macro-parentheses) */

void read_step_free(struct read_step *step)
{
	if (step->block)
		shared_block_release(step->block);
	vec_free(&step->files);
	vec_free(&step->ids);
	step->block = NULL;
}

void read_plan_free(read_plan *steps)
{
	vec_each(step, steps)
		read_step_free(step);
	vec_free(steps);
}

static void plan_single(struct planner *planner, const struct archive_file *file)
{
	struct read_step step = {};

	vec_push(&step.files, file);
	vec_push(&planner->steps, step);
}

static struct slot *slot_at(struct day *day, int64_t time)
{
	return &day->slots[(time - day->start) / SHORTEST_BLOCK];
}

static struct time_span span_of_slot(const struct day *day, const struct slot *slot)
{
	int64_t start = day->start + (slot - day->slots) * SHORTEST_BLOCK;

	return (struct time_span){ start, start + SHORTEST_BLOCK };
}

static bool is_thinned(const struct day *day, int64_t time)
{
	return day->thinned_hours >> (time - day->start) / HOUR & 1;
}

/* Returns whether no step has any of that time yet, and there may be something in it. */
static bool is_open_to_piece(const struct planner *planner, struct day *day, struct time_span span)
{
	bool has_any = false;

	if (span.start < planner->within.start || span.end > planner->within.end ||
	    !spans_meet(span, planner->query->selection->span))
		return false;
	each_slot(slot, day, span)
	{
		if (slot->is_covered)
			return false;
		has_any |= slot->has_files || is_thinned(day, span_of_slot(day, slot).start);
	}
	return has_any;
}

/* Returns NULL if the block that has such a piece is missing or cannot be read. */
static struct shared_block *block_at(struct planner *planner, struct day *day,
				     const struct level *level, int64_t time)
{
	int64_t number = (time - day->start) / level->block,
		start = day->start + number * level->block;
	struct opened_block *opened = &day->blocks[level->first_block + number];

	if (opened->shared)
		return opened->error ? NULL : opened->shared;
	opened->error = shared_block_open(
		day->path, (struct time_span){ start, start + level->block }, &opened->shared);
	if (opened->error == -EBADMSG)
		shared_block_report(opened->shared, &planner->outcome->problems);
	else if (opened->error && opened->shared->block.is_thinned)
		vec_push(&planner->outcome->problems,
			 must_asprintf("cannot read %s: %s", opened->shared->block.path,
				       opened->error == -EPROTO
					       ? "a later release of flamelog wrote it"
					       : strerror(-opened->error)));
	return opened->error ? NULL : opened->shared;
}

/* Returns NULL if the file is gone, or if another has its name now. */
static const struct archive_file **find_file(struct day *day, const struct covered_file *covered)
{
	uint32_t number = dict_find_text(&day->names, covered->name);

	return number < day->files.len && day->files.at[number] &&
			       covered_file_is(covered, day->files.at[number])
		       ? &day->files.at[number]
		       : NULL;
}

static bool is_summed_in(const struct covered_file *covered, struct time_span span)
{
	return covered->is_summed && covered->minute >= span.start && covered->minute < span.end;
}

/*
 * A file that came later is read by itself. One that is gone or changed spoils its pieces, unless
 * its hour has been thinned.
 */
static void try_piece(struct planner *planner, struct day *day, struct read_step step)
{
	autovec VEC(const struct archive_file **) places = {};

	if (!step.block || !block_has_piece(&step.block->block, step.span, planner->query->tables))
		return;
	vec_each(covered, &step.block->block.files) {
		if (!is_summed_in(covered, step.span))
			continue;

		const struct archive_file **place = find_file(day, covered);

		if (!place && !is_thinned(day, covered->minute)) {
			vec_free(&step.ids);
			return;
		}
		if (place)
			vec_push(&places, place);
		buf_add(&step.ids, covered->id, sizeof(covered->id));
	}
	if (!step.ids.len)
		return;
	vec_each(place, &places) {
		vec_push(&step.files, **place);
		**place = NULL;
	}
	each_slot(slot, day, step.span) slot->is_covered = true;
	shared_block_hold(step.block);
	step.thinned_hours = day->thinned_hours;
	vec_push(&planner->steps, step);
}

/* Finds out which selected minutes are gone from a slot that no piece has. */
static void look_for_losses(struct planner *planner, struct day *day, struct slot *slot)
{
	struct time_span span = span_of_slot(day, slot);
	struct shared_block *shared =
		block_at(planner, day, &(struct level){ HOUR, .first_block = 1 }, span.start);

	shared = shared ?: block_at(planner, day, levels, span.start);
	slot->is_short = !shared && !slot->has_files;
	if (!shared)
		return;
	vec_each(covered, &shared->block.files)
		slot->is_short |=
			is_summed_in(covered, span) &&
			spans_meet((struct time_span){ covered->minute, covered->minute + MINUTE },
				   planner->query->selection->span) &&
			!find_file(day, covered);
}

static bool is_short(struct day *day, struct time_span span)
{
	each_slot(slot, day, span) if (slot->is_short) return true;
	return false;
}

/* Where minutes are gone and no piece fits, this takes the shortest one that has the tables. */
static void plan_thinned_time(struct planner *planner, struct day *day)
{
	each_piece(span, day, SHORTEST_BLOCK) if (is_thinned(day, span.start) &&
						  is_open_to_piece(planner, day, span))
		look_for_losses(planner, day, slot_at(day, span.start));
	for (unsigned i = ARRAY_SIZE(levels); planner->query->tables && i-- > planner->first_level;)
		each_piece(span, day, levels[i].piece) if (is_short(day, span) &&
							   is_open_to_piece(planner, day, span))
			try_piece(planner, day,
				  (struct read_step){
					  .block = block_at(planner, day, &levels[i], span.start),
					  span,
					  .is_last_resort = true,
					  i });
	each_piece(span, day,
		   SHORTEST_BLOCK) if (is_short(day, span) && !slot_at(day, span.start)->is_covered)
		span_include(&planner->outcome->thinning.left_out,
			     span_overlap(span, planner->query->selection->span));
}

/* It frees the day. */
static void plan_day(struct planner *planner, struct day *day)
{
	for (unsigned i = planner->first_level; i < ARRAY_SIZE(levels); i++)
		each_piece(span, day, levels[i].piece) if (block_query_fits(planner->query, span) &&
							   is_open_to_piece(planner, day, span))
			try_piece(planner, day,
				  (struct read_step){
					  .block = block_at(planner, day, &levels[i], span.start),
					  span,
					  .level = i });
	if (day->thinned_hours && !planner->query->needs_no_sums)
		plan_thinned_time(planner, day);
	vec_each(file, &day->files)
		if (*file)
			plan_single(planner, *file);
	for (size_t i = 0; i < ARRAY_SIZE(day->blocks); i++)
		if (day->blocks[i].shared)
			shared_block_release(day->blocks[i].shared);
	free(day->path);
	dict_free(&day->names);
	vec_free(&day->files);
}

static char *folder_of(const char *path, const char *name)
{
	return name > path ? must_asprintf("%.*s", (int)(name - path) - 1, path) : must_strdup(".");
}

static void add_to_day(struct day *day, const struct archive_file *file)
{
	if (file->thinned_ns) {
		day->thinned_hours |= file->thinned_ns == DAY
					      ? ALL_HOURS
					      : 1U << (file->minute - day->start) / HOUR;
		return;
	}
	/* Its archive may have been given twice. */
	if (dict_add_text(&day->names, archive_file_name(file)) < day->files.len)
		return;
	vec_push(&day->files, file);
	slot_at(day, file->minute)->has_files = true;
}

static int64_t start_of(const struct read_step *step)
{
	return step->block ? step->span.start : step->files.at[0]->minute;
}

/* Longer pieces come first, and then the files of their time, in the order of their list. */
static int compare_steps(const void *a, const void *b, void *context)
{
	const struct read_step *left = a, *right = b;

	return COMPARE(start_of(left), start_of(right))
	    ?: COMPARE(span_length(right->span), span_length(left->span))
	    ?: left->block ? strcmp(left->block->block.path, right->block->block.path)
			   : COMPARE(left->files.at[0], right->files.at[0]);
}

read_plan plan_reads(const catalog *files, const struct block_query *query,
		     struct source_outcome *outcome)
{
	struct planner planner = { query, outcome, ALL_TIME };
	CLEANUP(dict_free) struct dict day_keys = {};
	autovec VEC(struct day) days = {};

	vec_each(file, files) {
		if (file->is_open || file->minute == MINUTE_UNKNOWN) {
			plan_single(&planner, file);
			continue;
		}

		int64_t start = file->minute / DAY * DAY;
		autofree char *folder = folder_of(file->path, archive_file_name(file));
		autofree char *key = must_asprintf("%ld %s", start, folder);
		struct day *day = vec_grow_to(&days, dict_add_text(&day_keys, key));

		day->path = day->path ?: must_strdup(folder);
		day->start = start;
		add_to_day(day, file);
	}
	vec_each(day, &days)
		plan_day(&planner, day);
	vec_sort(&planner.steps, compare_steps, NULL);
	return planner.steps;
}

read_plan plan_without(const struct read_step *failed, const struct block_query *query,
		       struct source_outcome *outcome)
{
	const char *path = failed->block->block.path;
	struct planner planner = { query, outcome, failed->span, failed->level + 1 };
	struct day day = { folder_of(path, basename(path)), failed->span.start / DAY * DAY,
			   .thinned_hours = failed->thinned_hours };

	vec_each(file, &failed->files)
		add_to_day(&day, *file);
	plan_day(&planner, &day);
	vec_sort(&planner.steps, compare_steps, NULL);
	return planner.steps;
}
