/*
 * Reads samples from archives on disk. It lists the files, plans which rollups can stand in for
 * them, loads the plan's steps on all cores, and hands the chunks to the reader in order.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "source/files/read_plan.h"
#include "source/files/source_files.h"
#include "store/archive/claims.h"
#include "store/archive/rollup_sweep.h"

struct file_reader {
	const struct selection *selection;
	const struct source_reader *reader;
	struct source_outcome *outcome;
	struct dict ids_read;
	struct claims claims;
	const char *streamed_path;
	struct idmap stacks_read;
	enum rollup_kind kind;
	int64_t resolution; /* the query's period, or 0 if it cannot use rollups */
	bool has_made_rollups;
	size_t files_done, file_count;
};

/* The steps of one parallel run. */
struct pass {
	struct file_reader *reader;
	read_plan steps;
};

struct loaded_step {
	chunk_vec chunks;
	int error;
	char *problem;
};

void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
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

static unsigned wanted_sections(const void *context, const struct metadata *metadata)
{
	const struct file_reader *reader = context;
	const struct source_reader *taker = reader->reader;

	return selection_has_file(reader->selection, metadata) &&
			       taker->wants_file(taker->context, metadata)
		       ? taker->sections
		       : 0;
}

/* A file's ID is the same in its copies, and in its open and finished forms. Each counts once. */
static bool was_read(const struct file_reader *reader, const struct chunk *chunk)
{
	for (size_t at = 0; at < chunk->ids.len; at += METADATA_ID_LENGTH)
		if (dict_find(&reader->ids_read, chunk->ids.at + at, METADATA_ID_LENGTH) !=
		    DICT_MISSING)
			return true;
	return false;
}

static void hand_over(void *context, struct chunk *chunk)
{
	struct file_reader *reader = context;
	const struct source_reader *taker = reader->reader;
	bool is_wanted = wanted_sections(reader, &chunk->metadata);

	if (is_wanted && !was_read(reader, chunk)) {
		for (size_t at = 0; at < chunk->ids.len; at += METADATA_ID_LENGTH)
			dict_add(&reader->ids_read, chunk->ids.at + at, METADATA_ID_LENGTH);
		source_outcome_add_host(
			reader->outcome, chunk->metadata.host,
			chunk->metadata.spans.len ? vec_last(&chunk->metadata.spans).end : 0);
		chunk_move_rows(chunk, taker->profile, &reader->stacks_read);
		taker->on_file(taker->context, &chunk->metadata);
		profile_clear_rows(taker->profile);
	} else if (!is_wanted && taker->on_skipped_file &&
		   selection_has_file(reader->selection, &chunk->metadata)) {
		taker->on_skipped_file(taker->context, &chunk->metadata);
	}
	chunk_free(chunk);
}

static void hand_over_streamed(void *context, struct chunk *chunk)
{
	const struct file_reader *reader = context;

	if (claims_leave_out(&reader->claims, reader->streamed_path, &chunk->metadata))
		chunk_free(chunk);
	else
		hand_over(context, chunk);
}

static void keep_chunk(void *chunks, struct chunk *chunk)
{
	vec_push((chunk_vec *)chunks, *chunk);
}

/* A file with no minute in its name may be a long bundle, so it is decoded a chunk at a time. */
static bool is_streamed(const struct read_step *step)
{
	return step->files->minute == MINUTE_UNKNOWN;
}

static void *load_step(void *context, size_t number)
{
	const struct pass *pass = context;
	const struct read_step *step = &pass->steps.at[number];
	struct loaded_step *loaded = must_calloc(1, sizeof(*loaded));
	const struct chunk_request request = { wanted_sections, pass->reader, keep_chunk,
					       &loaded->chunks };

	if (span_length(step->block))
		loaded->error =
			step_load_rollup(step, pass->reader->kind, &loaded->chunks) ? 0 : -EINVAL;
	else if (!is_streamed(step))
		loaded->error = chunks_read(step->files, &request, &loaded->problem);
	return loaded;
}

static void read_files(struct file_reader *reader, const struct archive_file *files, size_t count,
		       int64_t longest_block);

static void read_finished_form(struct file_reader *reader, int64_t minute)
{
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};

	source_list_files(reader->selection, (struct time_span){ minute, minute + MINUTE }, &files,
			  &problems_told);
	vec_each(file, &files)
		if (!file->is_open && file->minute == minute)
			read_files(reader, file, 1, 0);
}

static void count_files(void *context, size_t count)
{
	struct file_reader *reader = context;

	reader->files_done += count;
	if (reader->reader->show_progress)
		reader->reader->show_progress(MIN(reader->files_done, reader->file_count),
					      reader->file_count);
}

static void finish_step(void *context, size_t number, void *made)
{
	const struct pass *pass = context;
	struct file_reader *reader = pass->reader;
	const struct read_step *step = &pass->steps.at[number];
	autofree struct loaded_step *loaded = made;
	bool is_usable = !loaded->error;

	vec_each(chunk, &loaded->chunks)
		is_usable &= !was_read(reader, chunk);
	if (span_length(step->block) && !is_usable) {
		chunk_vec_free(&loaded->chunks);
		read_files(reader, step->files, step->file_count, span_length(step->block) - 1);
		return;
	}
	reader->streamed_path = step->files->path;
	if (is_streamed(step))
		loaded->error = chunks_read(step->files,
					    &(struct chunk_request){ wanted_sections, reader,
								     hand_over_streamed, reader },
					    &loaded->problem);
	vec_each(chunk, &loaded->chunks)
		hand_over(reader, chunk);
	vec_free(&loaded->chunks);
	if (loaded->problem)
		vec_push(&reader->outcome->problems, loaded->problem);
	else if (loaded->error)
		read_finished_form(reader, step->files->minute);
	else
		reader->outcome->files_read += step->file_count;
	count_files(reader, step->file_count);
}

static bool is_missing(const struct file_reader *reader, const struct read_step *step)
{
	return span_length(step->block) && !rollup_cache_has(&step->name, reader->kind);
}

static read_plan plan(const struct file_reader *reader, const struct archive_file *files,
		      size_t count, int64_t longest_block)
{
	/* A block that has not ended would need a new rollup each minute, so it gets none. */
	struct time_span past = span_overlap(reader->selection->span,
					     (struct time_span){ 0, clock_read(CLOCK_REALTIME) });

	return plan_reads(
		files, count,
		(struct plan_rules){ past, reader->kind, reader->resolution, longest_block });
}

/*
 * Decides what to do about a missing rollup. Returns false if its files must be read in shorter
 * steps instead.
 *
 * A short rollup is left to the thread that loads its step. One of several hours is made here, on
 * all cores, and so is a shorter one if too few are missing to keep the cores busy. A single minute
 * gets a rollup only for a query with short periods, since that is likely to be repeated.
 */
static bool prepare_rollup(struct file_reader *reader, const struct read_step *step, size_t missing)
{
	size_t done = reader->files_done;

	if ((span_length(step->block) == MINUTE && reader->resolution >= DAY) ||
	    !rollup_cache_can_save(&step->name))
		return false;
	reader->has_made_rollups = true;
	if (span_length(step->block) == MINUTE ||
	    (span_length(step->block) <= HOUR && missing >= parallel_width()))
		return true;

	bool is_made = step_make_large_rollups(step, count_files, reader);

	reader->files_done = is_made ? reader->files_done : done;
	return is_made;
}

static void add_steps(struct pass *pass, const read_plan *planned)
{
	struct file_reader *reader = pass->reader;
	size_t missing = 0;

	vec_each(step, planned)
		missing += span_length(step->block) > MINUTE && is_missing(reader, step);
	vec_each(step, planned) {
		if (!is_missing(reader, step) || prepare_rollup(reader, step, missing)) {
			vec_push(&pass->steps, *step);
			continue;
		}

		autovec read_plan smaller =
			plan(reader, step->files, step->file_count, span_length(step->block) - 1);

		add_steps(pass, &smaller);
	}
}

static void read_files(struct file_reader *reader, const struct archive_file *files, size_t count,
		       int64_t longest_block)
{
	autovec read_plan planned = plan(reader, files, count, longest_block);
	struct pass pass = { reader };

	add_steps(&pass, &planned);
	parallel_run(&(struct parallel_work){ pass.steps.len, load_step, finish_step, &pass });
	vec_free(&pass.steps);
}

static bool can_use_rollups(const struct selection *selection,
			    const struct aggregation *aggregation)
{
	uint64_t vitals_kept =
		source_can_use_coarse_stacks(selection, aggregation) ? STEAL_VITAL : 0;

	return rollup_cache_is_on() && source_can_use_rollups(selection, aggregation) &&
	       !(aggregation->vitals & ~vitals_kept) && !groups_by(aggregation, DIM_SPINNERS);
}

static void keep_selected(const struct selection *selection, struct claims *claims)
{
	size_t kept = 0;

	vec_each(claim, &claims->all) {
		if (selection_has_file(selection, &claim->metadata))
			claims->all.at[kept++] = *claim;
		else
			metadata_free(&claim->metadata);
	}
	claims->all.len = kept;
}

/*
 * Decides which version of each minute to read, if there are bundles among the files. Bundles have
 * no minute in their names, so they sort first. Returns 0 or SOURCE_FAILED.
 */
static int settle_bundles(struct file_reader *reader, const catalog *files)
{
	CLEANUP(dict_free) struct dict minutes = {};
	size_t unnamed = 0;
	bool has_bundle = false;

	for (; unnamed < files->len && files->at[unnamed].minute == MINUTE_UNKNOWN; unnamed++)
		has_bundle = has_bundle || file_is_bundle(files->at[unnamed].path);
	if (!has_bundle || files->len == 1)
		return 0;
	for (size_t i = 0; i < unnamed; i++)
		claims_add_file(&reader->claims, &files->at[i]);
	vec_each(claim, &reader->claims.all)
		profile_intern(&minutes, claim->metadata.minute);
	vec_each(file, files)
		if (dict_find(&minutes, &file->minute, sizeof(file->minute)) != DICT_MISSING)
			claims_add_file(&reader->claims, file);
	keep_selected(reader->selection, &reader->claims);

	autofree char *conflict = claims_settle(&reader->claims);

	if (!conflict)
		return 0;
	log_error("%s. Read one at a time, or make one bundle of both selections", conflict);
	return SOURCE_FAILED;
}

static int read_archives(const struct selection *selection,
			 const struct source_reader *source_reader, struct source_outcome *outcome)
{
	const struct aggregation *aggregation = &source_reader->aggregation;
	struct file_reader reader = {
		selection,
		source_reader,
		outcome,
		.kind = source_can_use_coarse_stacks(selection, aggregation) ? ROLLUP_COARSE
									     : ROLLUP_STACKS,
		.resolution = can_use_rollups(selection, aggregation) ? aggregation->period : 0,
	};
	CLEANUP(catalog_free) catalog files = {};

	source_list_files(selection, selection->span, &files, &outcome->problems);
	reader.file_count = files.len;

	int error = settle_bundles(&reader, &files);

	if (!error)
		read_files(&reader, files.at, files.len, DAY);
	if (reader.has_made_rollups)
		vec_each(dir, &selection->dirs)
			rollups_prune(*dir);
	rollups_remove_user_cache();
	claims_free(&reader.claims);
	dict_free(&reader.ids_read);
	idmap_free(&reader.stacks_read);
	return error;
}

const struct source_kind file_source = { read_archives, files_find_newest, files_are_growing,
					 files_extent };
