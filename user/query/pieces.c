#include "query/pieces.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "query/rollup.h"

#define MIN_FILES_IN_ROLLUP 5

/* How many of the first files a rollup of that block would cover, or 0 if there can be none. */
static size_t count_in_block(const struct archive_file *files, size_t count, struct time_span block)
{
	size_t inside = 0;

	for (; inside < count && files[inside].minute < block.end; inside++)
		if (files[inside].is_open)
			return 0;
	return inside < MIN_FILES_IN_ROLLUP ? 0 : inside;
}

static struct piece plan_next(const struct archive_file *files, size_t count, int64_t last_minute,
			      struct time_span span, int64_t resolution)
{
	static const int64_t lengths[] = { DAY, HOUR, 10 * MINUTE };

	for (size_t i = 0; i < ARRAY_SIZE(lengths) && files->minute != MINUTE_UNKNOWN; i++) {
		int64_t start = files->minute - files->minute % lengths[i];
		struct piece piece = { files, .block = { start, start + lengths[i] } };

		if (!resolution || resolution % lengths[i] || last_minute >= start ||
		    span_length(span_overlap(piece.block, span)) < lengths[i])
			continue;
		piece.file_count = count_in_block(files, count, piece.block);
		if (piece.file_count && rollup_name_of(files, piece.file_count, &piece.name))
			return piece;
	}
	return (struct piece){ files, 1 };
}

piece_vec pieces_plan(const struct archive_file *files, size_t count, struct time_span span,
		      int64_t resolution)
{
	piece_vec pieces = {};

	for (size_t at = 0; at < count; at += vec_last(&pieces).file_count)
		vec_push(&pieces,
			 plan_next(files + at, count - at,
				   at ? files[at - 1].minute : MINUTE_UNKNOWN, span, resolution));
	return pieces;
}

struct builder {
	struct rollup rollup;
	struct time_span block;
	bool failed;
};

static unsigned want_all(const void *context, const struct summary *summary)
{
	return ALL_PARTS;
}

/* A file that was renamed into the block may hold any other time. */
static void add_part(void *context, struct part *part)
{
	struct builder *builder = context;

	builder->failed |= part->summary.minute < builder->block.start ||
			   part->summary.minute >= builder->block.end;
	rollup_add(&builder->rollup, part);
	part_free(part);
}

static bool sum_files(const struct piece *piece, struct time_span block, part_vec *parts)
{
	struct builder builder = { .block = block };
	const struct part_request request = { want_all, NULL, add_part, &builder };

	for (size_t i = 0; i < piece->file_count && !builder.failed; i++) {
		autofree char *problem = NULL;

		if (parts_read(&piece->files[i], &request, &problem))
			builder.failed = true;
	}
	if (!builder.failed)
		SWAP(*parts, builder.rollup.parts);
	rollup_free(&builder.rollup);
	return !builder.failed;
}

bool piece_load_rollup(const struct piece *piece, const char *cache, part_vec *parts)
{
	if (rollup_cache_load(cache, &piece->name, parts))
		return true;
	if (!sum_files(piece, piece->block, parts))
		return false;
	rollup_cache_save(cache, &piece->name, parts);
	return true;
}

struct large_builder {
	struct builder builder;
	piece_vec pieces;
	const char *cache;
	void (*count_files)(void *context, size_t count);
	void *context;
};

static void *load_smaller(void *context, size_t number)
{
	const struct large_builder *large = context;
	const struct piece *piece = &large->pieces.at[number];
	part_vec *parts = must_calloc(1, sizeof(*parts));

	if (span_length(piece->block))
		piece_load_rollup(piece, large->cache, parts);
	else
		sum_files(piece, large->builder.block, parts);
	return parts;
}

static void add_smaller(void *context, size_t number, void *made)
{
	struct large_builder *large = context;
	autofree part_vec *parts = made;

	large->builder.failed |= !parts->len;
	vec_each(part, parts)
		rollup_add(&large->builder.rollup, part);
	part_vec_free(parts);
	large->count_files(large->context, large->pieces.at[number].file_count);
}

bool piece_make_large_rollup(const struct piece *piece, const char *cache,
			     void (*count_files)(void *context, size_t count), void *context)
{
	struct large_builder large = {
		{ .block = piece->block },
		pieces_plan(piece->files, piece->file_count, piece->block,
			    span_length(piece->block) > HOUR ? HOUR : 0),
		cache,
		count_files,
		context,
	};

	parallel_run(
		&(struct parallel_work){ large.pieces.len, load_smaller, add_smaller, &large });
	if (!large.builder.failed)
		rollup_cache_save(cache, &piece->name, &large.builder.rollup.parts);
	rollup_free(&large.builder.rollup);
	vec_free(&large.pieces);
	return rollup_cache_has(cache, &piece->name);
}
