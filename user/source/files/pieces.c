#include "source/files/pieces.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "source/files/rollup.h"

/* With less than both of these, the files are as quick to read as their rollup. */
#define MIN_FILES_IN_ROLLUP 5
#define MIN_BYTES_IN_ROLLUP (100 << 10)

/* How many of the first files a rollup of that block would cover, or 0 if there can be none. */
static size_t count_in_block(const struct archive_file *files, size_t count, struct time_span block)
{
	size_t inside = 0;

	for (; inside < count && files[inside].minute < block.end; inside++)
		if (files[inside].is_open)
			return 0;
	return inside;
}

static struct piece plan_next(const struct archive_file *files, size_t count, int64_t last_minute,
			      struct piece_rules rules)
{
	static const int64_t lengths[] = { DAY, 4 * HOUR, HOUR, 10 * MINUTE, MINUTE };

	for (size_t i = 0; i < ARRAY_SIZE(lengths) && files->minute != MINUTE_UNKNOWN; i++) {
		int64_t start = files->minute - files->minute % lengths[i];
		struct piece piece = { files, .block = { start, start + lengths[i] } };

		if (!rules.resolution || lengths[i] > rules.longest_block || last_minute >= start ||
		    rules.resolution % rollup_resolution(rules.kind, lengths[i]) ||
		    span_length(span_overlap(piece.block, rules.span)) < lengths[i])
			continue;
		piece.file_count = count_in_block(files, count, piece.block);
		if (piece.file_count &&
		    rollup_name_of(files, piece.file_count, piece.block, &piece.name) &&
		    (piece.file_count >= MIN_FILES_IN_ROLLUP ||
		     piece.name.bytes_summed >= MIN_BYTES_IN_ROLLUP))
			return piece;
	}
	return (struct piece){ files, 1 };
}

piece_vec pieces_plan(const struct archive_file *files, size_t count, struct piece_rules rules)
{
	piece_vec pieces = {};

	for (size_t at = 0; at < count; at += vec_last(&pieces).file_count)
		vec_push(&pieces, plan_next(files + at, count - at,
					    at ? files[at - 1].minute : MINUTE_UNKNOWN, rules));
	return pieces;
}

/* A file is read once for both kinds. */
struct builder {
	struct rollup rollups[ROLLUP_KIND_COUNT];
	bool failed;
};

struct built {
	part_vec parts[ROLLUP_KIND_COUNT]; /* none if it failed */
};

static void built_free(struct built *built)
{
	part_vec_free(&built->parts[ROLLUP_STACKS]);
	part_vec_free(&built->parts[ROLLUP_OUTLINE]);
}

static struct builder start_building(struct time_span block)
{
	return (struct builder){ { { ROLLUP_STACKS, block }, { ROLLUP_OUTLINE, block } } };
}

/* It is saved if it has a name. */
static struct built finish_building(struct builder *builder, const struct rollup_name *name)
{
	struct built built;

	for (int kind = 0; kind < ROLLUP_KIND_COUNT; kind++) {
		built.parts[kind] = rollup_finish(&builder->rollups[kind]);
		if (builder->failed)
			part_vec_free(&built.parts[kind]);
		else if (name)
			rollup_cache_save(name, kind, &built.parts[kind]);
	}
	return built;
}

static unsigned want_all(const void *context, const struct summary *summary)
{
	return ALL_PARTS;
}

/* A file that was renamed into the block may hold any other time. */
static void add_minute(void *context, struct part *part)
{
	struct builder *builder = context;
	struct time_span block = builder->rollups->block;

	builder->failed |= part->summary.minute < block.start || part->summary.minute >= block.end;
	for (int kind = 0; kind < ROLLUP_KIND_COUNT && !builder->failed; kind++)
		rollup_add(&builder->rollups[kind], part);
	part_free(part);
}

static void add_files(struct builder *builder, const struct piece *piece)
{
	const struct part_request request = { want_all, NULL, add_minute, builder };

	for (size_t i = 0; i < piece->file_count && !builder->failed; i++) {
		autofree char *problem = NULL;

		if (parts_read(&piece->files[i], &request, &problem))
			builder->failed = true;
	}
}

static void add_built(struct builder *builder, struct built built)
{
	for (int kind = 0; kind < ROLLUP_KIND_COUNT; kind++) {
		builder->failed |= !built.parts[kind].len;
		vec_each(part, &built.parts[kind])
			rollup_add(&builder->rollups[kind], part);
	}
	built_free(&built);
}

static piece_vec plan_smaller(const struct piece *piece)
{
	return pieces_plan(piece->files, piece->file_count,
			   (struct piece_rules){ piece->block, ROLLUP_STACKS, DAY,
						 span_length(piece->block) - 1 });
}

static bool load_both(const struct piece *piece, struct built *built)
{
	bool has_both = span_length(piece->block);

	*built = (struct built){};
	for (int kind = 0; kind < ROLLUP_KIND_COUNT && has_both; kind++) {
		has_both = rollup_cache_load(&piece->name, kind, &built->parts[kind]);
		vec_each(part, &built->parts[kind])
			has_both &= stack_list_unpack(&part->listed, &part->profile);
	}
	if (!has_both)
		built_free(built);
	return has_both;
}

static struct built make_both(const struct piece *piece);

/* Rollups of single minutes are large, so they are not made merely in passing. */
static void add_piece(struct builder *builder, const struct piece *piece)
{
	struct built built;

	if (load_both(piece, &built))
		add_built(builder, built);
	else if (span_length(piece->block) > MINUTE)
		add_built(builder, make_both(piece));
	else
		add_files(builder, piece);
}

static struct built make_both(const struct piece *piece)
{
	struct builder builder = start_building(piece->block);
	autovec piece_vec smaller = plan_smaller(piece);

	vec_each(each, &smaller)
		add_piece(&builder, each);
	return finish_building(&builder, &piece->name);
}

bool piece_load_rollup(const struct piece *piece, enum rollup_kind kind, part_vec *parts)
{
	if (rollup_cache_load(&piece->name, kind, parts))
		return true;

	CLEANUP(built_free) struct built built = make_both(piece);

	SWAP(*parts, built.parts[kind]);
	return parts->len;
}

struct large_builder {
	struct builder builder;
	struct time_span block;
	piece_vec pieces;
	void (*count_files)(void *context, size_t count);
	void *context;
};

static void *load_smaller(void *context, size_t number)
{
	const struct large_builder *large = context;
	struct builder own = start_building(large->block);
	struct built *built = must_calloc(1, sizeof(*built));

	add_piece(&own, &large->pieces.at[number]);
	*built = finish_building(&own, NULL);
	return built;
}

static void add_smaller(void *context, size_t number, void *made)
{
	struct large_builder *large = context;
	autofree struct built *built = made;

	add_built(&large->builder, *built);
	large->count_files(large->context, large->pieces.at[number].file_count);
}

bool piece_make_large_rollups(const struct piece *piece,
			      void (*count_files)(void *context, size_t count), void *context)
{
	struct large_builder large = { start_building(piece->block), piece->block,
				       plan_smaller(piece), count_files, context };

	parallel_run(
		&(struct parallel_work){ large.pieces.len, load_smaller, add_smaller, &large });

	struct built built = finish_building(&large.builder, &piece->name);

	built_free(&built);
	vec_free(&large.pieces);
	return rollup_cache_has(&piece->name, ROLLUP_STACKS);
}
