/*
 * Reads samples from archives on disk. It lists the files, plans which blocks can stand in for
 * them, loads the plan's steps on all cores, and hands the chunks to the reader in order.
 */
#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/files/block_reader.h"
#include "source/files/old_cache.h"
#include "source/files/read_plan.h"
#include "source/files/source_files.h"
#include "store/archive/block_names.h"
#include "store/archive/claims.h"
#include "store/archive/folder_locks.h"

struct file_reader {
	const struct selection *selection;
	const struct source_reader *reader;
	struct source_outcome *outcome;
	struct dict ids_read;
	struct dict ids_in_pieces; /* it is filled only if there are bundles */
	struct claims claims;
	const char *streamed_path;
	struct block_query query;
	size_t files_done, file_count;
};

/* The steps of one parallel run. */
struct pass {
	struct file_reader *reader;
	read_plan steps;
};

struct loaded_step {
	chunk_vec chunks;
	struct piece piece;
	int error;
	char *problem;
};

void source_list_files(const struct selection *selection, struct time_span span, catalog *files,
		       name_vec *problems)
{
	vec_each(dir, &selection->dirs) {
		int error = catalog_list_with_thinned(*dir, span, files);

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

static unsigned unneeded_detail(const struct selection *selection,
				const struct aggregation *aggregation,
				const struct metadata *metadata)
{
	bool needs_slices = !aggregation->period || aggregation->period % MINUTE ||
			    groups_by(aggregation, DIM_FILE | DIM_LIFETIME) ||
			    metadata->minute < selection->span.start ||
			    metadata->minute + MINUTE > selection->span.end;

	return (groups_by(aggregation, DIM_SITE) ? 0 : WITHOUT_SITES) |
	       (groups_by(aggregation, DIM_COUNTERS) ? 0 : WITHOUT_COUNTERS) |
	       (groups_by(aggregation, DIM_CPU) || selection->cpus.len ? 0 : WITHOUT_CPUS) |
	       (groups_by(aggregation, DIM_TID) || selection->tids.len ? 0 : WITHOUT_THREADS) |
	       (needs_slices ? 0 : WITHOUT_SLICES);
}

static unsigned wanted_sections(const void *context, const struct metadata *metadata)
{
	const struct file_reader *reader = context;
	const struct source_reader *taker = reader->reader;

	return selection_has_file(reader->selection, metadata) &&
			       taker->wants_file(taker->context, metadata)
		       ? taker->sections |
				 unneeded_detail(reader->selection, &taker->aggregation, metadata)
		       : 0;
}

/*
 * A file's ID is the same in its copies, and in its open and finished forms. Each counts once, so
 * this takes the IDs only if none has been taken before. Returns how many had been.
 */
static size_t take_ids(struct file_reader *reader, const char *ids, size_t size)
{
	size_t known = 0;

	for (size_t at = 0; at < size; at += METADATA_ID_LENGTH)
		known += dict_find(&reader->ids_read, ids + at, METADATA_ID_LENGTH) != DICT_MISSING;
	for (size_t at = 0; at < size && !known; at += METADATA_ID_LENGTH)
		dict_add(&reader->ids_read, ids + at, METADATA_ID_LENGTH);
	return known;
}

/* The reader's profile holds the file's rows and vitals. */
static void show_file(struct file_reader *reader, const struct metadata *metadata)
{
	const struct source_reader *taker = reader->reader;

	source_outcome_add_host(reader->outcome, metadata->host,
				metadata->spans.len ? vec_last(&metadata->spans).end : 0);
	taker->on_file(taker->context, metadata);
	profile_clear_rows(taker->profile);
}

static void skip_file(struct file_reader *reader, const struct metadata *metadata)
{
	const struct source_reader *taker = reader->reader;

	if (taker->on_skipped_file && selection_has_file(reader->selection, metadata))
		taker->on_skipped_file(taker->context, metadata);
}

static void hand_over(void *context, struct chunk *chunk)
{
	struct file_reader *reader = context;

	if (!wanted_sections(reader, &chunk->metadata)) {
		skip_file(reader, &chunk->metadata);
	} else if (!take_ids(reader, chunk->metadata.id, METADATA_ID_LENGTH)) {
		chunk_move_rows(chunk, reader->reader->profile);
		show_file(reader, &chunk->metadata);
	}
	chunk_free(chunk);
}

static void hand_over_streamed(void *context, struct chunk *chunk)
{
	const struct file_reader *reader = context;

	if (claims_leave_out(&reader->claims, reader->streamed_path, &chunk->metadata) ||
	    dict_find_text(&reader->ids_in_pieces, chunk->metadata.source_id) != DICT_MISSING)
		chunk_free(chunk);
	else
		hand_over(context, chunk);
}

/* A file with no minute in its name may be a long bundle, so it is decoded a chunk at a time. */
static bool is_streamed(const struct read_step *step)
{
	return !step->block && step->files.at[0]->minute == MINUTE_UNKNOWN;
}

static void *load_step(void *context, size_t number)
{
	const struct pass *pass = context;
	const struct read_step *step = &pass->steps.at[number];
	struct loaded_step *loaded = must_calloc(1, sizeof(*loaded));
	const struct chunk_request request = { wanted_sections, pass->reader, chunk_vec_take,
					       &loaded->chunks };

	if (step->block)
		loaded->error = block_query_load(&pass->reader->query, step->block, step->span,
						 &loaded->piece);
	else if (!is_streamed(step))
		loaded->error = chunks_read(step->files.at[0], &request, &loaded->problem);
	return loaded;
}

static void run_plan(struct file_reader *reader, read_plan steps);

static void read_singly(struct file_reader *reader, const struct archive_file *file)
{
	read_plan steps = {};
	struct read_step *step = vec_grow_to(&steps, 0);

	vec_push(&step->files, file);
	run_plan(reader, steps);
}

/* An open file may have been finished. A finished one is thinned only under a very slow reader. */
static void follow_vanished(struct file_reader *reader, const struct archive_file *gone)
{
	CLEANUP(catalog_free) catalog files = {};
	CLEANUP(name_vec_free) name_vec problems_told = {};
	bool was_thinned = false;

	source_list_files(reader->selection, archive_file_span(gone), &files, &problems_told);
	vec_each(file, &files) {
		was_thinned |= file->thinned_ns && !gone->is_open;
		if (!file->is_open && !file->thinned_ns && file->minute == gone->minute &&
		    !streq(file->path, gone->path))
			read_singly(reader, file);
	}
	if (was_thinned)
		vec_push(&reader->outcome->problems,
			 must_asprintf("%s was thinned during this read, which lacks it. Ask again",
				       gone->path));
}

static void count_files(struct file_reader *reader, size_t count)
{
	reader->files_done += count;
	if (reader->reader->show_progress)
		reader->reader->show_progress(MIN(reader->files_done, reader->file_count),
					      reader->file_count);
}

/* Sets the metadata's grain if the piece is coarser than the minutes were, and the query can tell.
 */
static void note_last_resort(struct file_reader *reader, const struct read_step *step,
			     struct metadata *metadata)
{
	const struct block_query *query = &reader->query;
	struct thinning_effects *effects = &reader->outcome->thinning;
	struct time_span read = span_overlap(step->span, reader->selection->span);
	int64_t grain = block_query_grain(query, span_length(step->span));
	int64_t period = query->lacks_detail ? reader->reader->aggregation.period : query->period;

	if (query->lacks_detail)
		span_include(&effects->without_detail, read);
	if (grain <= metadata->slice_ns ||
	    (period && period % grain == 0 && read.start % grain == 0 && read.end % grain == 0))
		return;
	metadata->grain_ns = grain;
	effects->grain = MAX(effects->grain, grain);
	span_include(&effects->coarse, read);
}

static bool has_time_in(const struct metadata *metadata, struct time_span wanted)
{
	vec_each(span, &metadata->spans)
		if (spans_meet(*span, wanted))
			return true;
	return false;
}

static void finish_piece(struct file_reader *reader, const struct read_step *step,
			 struct loaded_step *loaded)
{
	size_t count = step->ids.len / METADATA_ID_LENGTH;
	size_t known = loaded->error ? 0 : take_ids(reader, step->ids.at, step->ids.len);

	if (loaded->error == -EBADMSG)
		shared_block_report(step->block, &reader->outcome->problems);
	if (loaded->error || (known && known < count)) {
		run_plan(reader, plan_without(step, &reader->query, reader->outcome));
		return;
	}
	vec_each(recording, &loaded->piece.recordings) {
		if (step->is_last_resort &&
		    !has_time_in(&recording->metadata, reader->selection->span))
			continue;
		if (!wanted_sections(reader, &recording->metadata)) {
			skip_file(reader, &recording->metadata);
		} else if (!known) {
			if (step->is_last_resort)
				note_last_resort(reader, step, &recording->metadata);
			block_query_take(&reader->query, step->block, recording);
			show_file(reader, &recording->metadata);
		}
	}
	reader->outcome->files_read += count;
	count_files(reader, step->files.len);
}

static void finish_file(struct file_reader *reader, const struct read_step *step,
			struct loaded_step *loaded)
{
	const struct archive_file *file = step->files.at[0];

	reader->streamed_path = file->path;
	if (is_streamed(step))
		loaded->error = chunks_read(file,
					    &(struct chunk_request){ wanted_sections, reader,
								     hand_over_streamed, reader },
					    &loaded->problem);
	vec_each(chunk, &loaded->chunks)
		hand_over(reader, chunk);
	vec_free(&loaded->chunks);
	if (loaded->problem)
		vec_push(&reader->outcome->problems, loaded->problem);
	else if (loaded->error)
		follow_vanished(reader, file);
	else
		reader->outcome->files_read++;
	count_files(reader, 1);
}

static void finish_step(void *context, size_t number, void *made)
{
	const struct pass *pass = context;
	struct read_step *step = &pass->steps.at[number];
	autofree struct loaded_step *loaded = made;

	(step->block ? finish_piece : finish_file)(pass->reader, step, loaded);
	piece_free(&loaded->piece);
	read_step_free(step);
}

/*
 * Blocks and the minutes at their ends take under a second, so memory counts for more than cores
 * there. A filter makes each step's result small.
 */
static size_t workers_for(const struct file_reader *reader, const read_plan *steps)
{
	size_t minutes = 0;

	vec_each(step, steps)
		minutes += !step->block;
	return minutes > 4 * SHORTEST_BLOCK / MINUTE	 ? 0
	       : selection_picks_rows(reader->selection) ? 3
							 : 2;
}

/* It frees the plan. */
static void run_plan(struct file_reader *reader, read_plan steps)
{
	struct pass pass = { reader, steps };

	parallel_run(&(struct parallel_work){ steps.len, load_step, finish_step, &pass,
					      workers_for(reader, &steps) });
	vec_free(&steps);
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
		if (!file->thinned_ns &&
		    dict_find(&minutes, &file->minute, sizeof(file->minute)) != DICT_MISSING)
			claims_add_file(&reader->claims, file);
	keep_selected(reader->selection, &reader->claims);

	autofree char *conflict = claims_settle(&reader->claims);

	if (!conflict)
		return 0;
	log_error("%s. Read one at a time, or make one bundle of both selections", conflict);
	return SOURCE_FAILED;
}

/* A thinned minute makes no claim, but its piece still wins over a bundle's copy of it. */
static void list_ids_in_pieces(struct file_reader *reader, const read_plan *steps)
{
	vec_each(step, steps)
		for (size_t at = 0; at < step->ids.len; at += METADATA_ID_LENGTH)
			dict_add(&reader->ids_in_pieces, step->ids.at + at, METADATA_ID_LENGTH);
}

static int read_archives(const struct selection *selection,
			 const struct source_reader *source_reader, struct source_outcome *outcome)
{
	struct file_reader reader = { selection, source_reader, outcome };
	CLEANUP(catalog_free) catalog files = {};
	autovec VEC(int) holds = {};

	vec_each(dir, &selection->dirs)
		vec_push(&holds, readers_hold(*dir, selection->span));
	source_list_files(selection, selection->span, &files, &outcome->problems);
	reader.file_count = files.len;

	int error = settle_bundles(&reader, &files);

	block_query_init(&reader.query, selection, source_reader);
	if (!error) {
		read_plan steps = plan_reads(&files, &reader.query, outcome);

		if (reader.claims.all.len)
			list_ids_in_pieces(&reader, &steps);
		run_plan(&reader, steps);
	}
	vec_each(hold, &holds)
		close_at(hold);
	old_cache_remove();
	claims_free(&reader.claims);
	dict_free(&reader.ids_read);
	dict_free(&reader.ids_in_pieces);
	block_query_free(&reader.query);
	return error;
}

const struct source_kind file_source = { read_archives, files_find_newest, files_are_growing,
					 files_extent,	files_widen,	   files_estimate };
