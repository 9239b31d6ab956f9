#include "source/files/read_plan.h"

#include <errno.h>

#include "base/text.h"
#include "store/archive/block_names.h"

#define SLOTS_A_DAY (DAY / SHORTEST_BLOCK)

/* The finished files of one day's folder. */
struct day {
	char *path;
	int64_t start;
	struct dict names;
	VEC(const struct archive_file *)
	files;			      /* by the numbers of their names; NULL once planned */
	uint32_t counts[SLOTS_A_DAY]; /* of the files that may still go into a piece */
	bool is_covered[SLOTS_A_DAY];
};

struct planner {
	const struct block_query *query;
	name_vec *problems;
	read_plan steps;
};

void read_step_free(struct read_step *step)
{
	if (step->block)
		shared_block_release(step->block);
	vec_free(&step->files);
	vec_free(&step->ids);
	step->block = NULL;
}

static void plan_single(struct planner *planner, const struct archive_file *file)
{
	struct read_step step = {};

	vec_push(&step.files, file);
	vec_push(&planner->steps, step);
}

static bool may_use_piece(const struct planner *planner, const struct day *day,
			  struct time_span span)
{
	size_t count = 0;

	for (int64_t slot = (span.start - day->start) / SHORTEST_BLOCK;
	     day->start + slot * SHORTEST_BLOCK < span.end; slot++) {
		if (day->is_covered[slot])
			return false;
		count += day->counts[slot];
	}
	return count && block_query_fits(planner->query, span);
}

/* A file that came later is read by itself. But one that is gone or changed spoils its pieces. */
static void try_piece(struct planner *planner, struct day *day, struct shared_block *shared,
		      struct time_span span)
{
	struct read_step step = { .span = span };
	autovec u32_vec numbers = {};

	if (!block_has_piece(&shared->block, span, planner->query->tables))
		return;
	vec_each(covered, &shared->block.files) {
		if (!covered->is_summed || covered->minute < span.start ||
		    covered->minute >= span.end)
			continue;

		uint32_t number = dict_find_text(&day->names, covered->name);

		if (number >= day->files.len || !day->files.at[number] ||
		    !covered_file_is(covered, day->files.at[number])) {
			read_step_free(&step);
			return;
		}
		vec_push(&numbers, number);
		vec_push(&step.files, day->files.at[number]);
		buf_add(&step.ids, covered->id, sizeof(covered->id));
	}
	if (!numbers.len)
		return;
	vec_each(number, &numbers)
		day->files.at[*number] = NULL;
	for (int64_t time = span.start; time < span.end; time += SHORTEST_BLOCK)
		day->is_covered[(time - day->start) / SHORTEST_BLOCK] = true;
	step.block = shared_block_hold(shared);
	vec_push(&planner->steps, step);
}

static void try_block(struct planner *planner, struct day *day, struct time_span span)
{
	static const int64_t lengths[] = { DAY, 6 * HOUR, HOUR, SHORTEST_BLOCK };
	struct shared_block *shared = NULL;
	int error = 0;

	for (const int64_t *length = lengths; length < lengths + ARRAY_SIZE(lengths); length++) {
		for (struct time_span piece = { span.start, span.start + *length };
		     piece.end <= span.end && !error;
		     piece = (struct time_span){ piece.end, piece.end + *length }) {
			if (!may_use_piece(planner, day, piece))
				continue;
			if (!shared)
				error = shared_block_open(day->path, span, &shared);
			if (!error)
				try_piece(planner, day, shared, piece);
		}
	}
	if (error == -EBADMSG)
		shared_block_report(shared, planner->problems);
	if (shared)
		shared_block_release(shared);
}

static void plan_day(struct planner *planner, struct day *day)
{
	static const int64_t lengths[] = { DAY, HOUR, SHORTEST_BLOCK };

	for (const int64_t *length = lengths; length < lengths + ARRAY_SIZE(lengths); length++)
		for (int64_t start = day->start; start < day->start + DAY; start += *length)
			try_block(planner, day, (struct time_span){ start, start + *length });
	vec_each(file, &day->files)
		if (*file)
			plan_single(planner, *file);
	free(day->path);
	dict_free(&day->names);
	vec_free(&day->files);
}

static int64_t start_of(const struct read_step *step)
{
	return step->block ? step->span.start : step->files.at[0]->minute;
}

/* A piece comes before the files of its time, and those keep the order of their list. */
static int compare_steps(const void *a, const void *b, void *context)
{
	const struct read_step *left = a, *right = b;

	return COMPARE(start_of(left), start_of(right)) ?: !left->block - !right->block ?: COMPARE(left->files.at[0], right->files.at[0]);
}

read_plan plan_reads(const catalog *files, const struct block_query *query, name_vec *problems)
{
	struct planner planner = { query, problems };
	CLEANUP(dict_free) struct dict day_keys = {};
	autovec VEC(struct day) days = {};

	vec_each(file, files) {
		if (!query->period || file->is_open || file->minute == MINUTE_UNKNOWN) {
			plan_single(&planner, file);
			continue;
		}

		const char *name = archive_file_name(file);
		int folder_length = (int)(name - file->path);
		int64_t start = file->minute / DAY * DAY;
		autofree char *key = must_asprintf("%ld %.*s", start, folder_length, file->path);
		struct day *day = vec_grow_to(&days, dict_add_text(&day_keys, key));

		if (!day->path)
			*day = (struct day){
				folder_length ? must_asprintf("%.*s", folder_length - 1, file->path)
					      : must_strdup("."),
				start
			};
		if (dict_add_text(&day->names, name) < day->files.len)
			continue; /* its archive was given twice */
		vec_push(&day->files, file);
		day->counts[(file->minute - start) / SHORTEST_BLOCK]++;
	}
	vec_each(day, &days)
		plan_day(&planner, day);
	vec_sort(&planner.steps, compare_steps, NULL);
	return planner.steps;
}
