#include "compact/build.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "compact/minute_sums.h"
#include "store/archive/chunk.h"
#include "store/blocks/piece_codec.h"

#define MAX_STACK_BYTES (160U << 20)
#define QUARTER_DAY (6 * HOUR)

struct builder {
	struct profile names;
	struct block_writer writer;
	struct dictionary_writer dictionaries[DICTIONARY_COUNT];
	bool is_too_large;
};

static void builder_init(struct builder *builder, struct time_span span)
{
	*builder = (struct builder){ .writer.block.span = span };
	profile_init(&builder->names);
	for (int kind = 0; kind < DICTIONARY_COUNT; kind++)
		dictionary_writer_init(&builder->dictionaries[kind], &builder->names);
}

static void builder_free(struct builder *builder)
{
	for (int kind = 0; kind < DICTIONARY_COUNT; kind++)
		dictionary_writer_free(&builder->dictionaries[kind]);
	block_writer_free(&builder->writer);
	profile_free(&builder->names);
}

static bool has_room(struct builder *builder)
{
	builder->is_too_large |=
		builder->names.stacks.keys.len + builder->names.strings.keys.len > MAX_STACK_BYTES;
	return !builder->is_too_large;
}

/* Writes the sums as a piece, and adds that to `longer` unless it is NULL. */
static void write_sums(struct builder *builder, struct piece_sums *sums, struct piece_sums *longer)
{
	CLEANUP(piece_free) struct piece piece = piece_sums_finish(sums);

	if (longer)
		piece_sums_add_piece(longer, &piece);
	if (!builder->is_too_large)
		piece_write(&piece, builder->dictionaries, &builder->writer);
}

static int save(struct builder *builder, const char *day)
{
	if (builder->is_too_large)
		builder->writer.block.parts.len = builder->writer.body.len = 0;
	else
		dictionaries_write(builder->dictionaries, &builder->writer);
	return block_writer_save(&builder->writer, day);
}

/* Traced waits are few, and their readers need every detail. */
static unsigned want_samples(const void *context, const struct metadata *metadata)
{
	return streq(metadata->event, LOCK_WAIT_EVENT) ? 0 : ALL_SECTIONS | WITHOUT_SITES;
}

static bool can_sum(const struct block *block, const struct archive_file *file,
		    const chunk_vec *chunks)
{
	if (chunks->len != 1 || chunks->at->metadata.minute != file->minute ||
	    chunks->at->metadata.bundle || !want_samples(NULL, &chunks->at->metadata))
		return false;
	vec_each(other, &block->files)
		if (other->is_summed &&
		    !memcmp(other->id, chunks->at->metadata.id, sizeof(other->id)))
			return false;
	return true;
}

static int add_file(struct builder *builder, const struct archive_file *file,
		    struct piece_sums *sums, struct stack_summaries *summaries)
{
	CLEANUP(chunk_vec_free) chunk_vec chunks = {};
	autofree char *problem = NULL;
	struct covered_file covered;
	struct stat status;

	if (!covered_file_describe(file, &covered, &status))
		return 0;

	int error = has_room(builder)
			    ? chunks_read(file,
					  &(struct chunk_request){ want_samples, NULL,
								   chunk_vec_take, &chunks },
					  &problem)
			    : 0;

	if (chunks.len)
		memcpy(covered.id, chunks.at->metadata.id, sizeof(covered.id));
	covered.is_summed = !error && can_sum(&builder->writer.block, file, &chunks);
	vec_push(&builder->writer.block.files, covered);
	block_writer_restrict(&builder->writer, &status);
	if (covered.is_summed) {
		chunk_move_rows(chunks.at, &builder->names);
		piece_sums_add_minute(sums, &chunks.at->metadata, &builder->names, summaries);
		profile_clear_rows(&builder->names);
	}
	/* A file that could not even be read may be fine the next time. */
	if (error != -EINVAL)
		return error == -ENOENT ? 0 : error;
	log_warning("%s, so it is left out of its block", problem);
	return 0;
}

int build_from_minutes(const char *day, struct time_span span, const struct archive_file *files,
		       size_t count)
{
	CLEANUP(builder_free) struct builder builder;
	CLEANUP(stack_summaries_free) struct stack_summaries summaries = {};
	struct piece_sums sums = { span, ALL_TABLES };
	int error = 0;

	builder_init(&builder, span);
	for (size_t i = 0; i < count && !error; i++)
		error = add_file(&builder, &files[i], &sums, &summaries);
	write_sums(&builder, &sums, NULL);
	return error ?: save(&builder, day);
}

/* Loads the block's longest piece, with the builder's numbers. */
static int load_piece(const struct block *block, struct stack_taker *taker, struct piece *piece)
{
	struct block_dictionary dictionaries[DICTIONARY_COUNT] = {};
	struct piece_request request = { block->span, .with_counters = true };

	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		request.tables |=
			block_has_piece(block, block->span, TABLE_BIT(kind)) ? TABLE_BIT(kind) : 0;

	int error = dictionaries_read(block, ALL_TABLES, dictionaries)
			    ?: piece_read(block, dictionaries, &request, piece);

	vec_each(recording, &piece->recordings)
		for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT && !error; kind++)
			table_translate(&recording->tables[kind], kind, dictionaries, taker);
	for (int kind = 0; kind < DICTIONARY_COUNT; kind++)
		block_dictionary_free(&dictionaries[kind]);
	return error;
}

static int add_block(struct builder *builder, const struct block *block, struct stack_taker *taker,
		     struct piece_sums *sums)
{
	CLEANUP(piece_free) struct piece piece = {};

	block_writer_restrict(&builder->writer, &block->status);
	vec_each(file, &block->files) {
		vec_push(&builder->writer.block.files, *file);
		vec_last(&builder->writer.block.files).name = must_strdup(file->name);
	}
	builder->is_too_large |= !block->parts.len;
	if (!has_room(builder))
		return 0;

	int error = load_piece(block, taker, &piece);

	if (error)
		return error;
	piece_sums_add_piece(sums, &piece);
	/* These gain nothing from the day's dictionaries, so only the hour's own block has them. */
	piece.tables &= span_length(block->span) == HOUR ? ~TABLES_OF_TASKS : ALL_TABLES;
	piece_write(&piece, builder->dictionaries, &builder->writer);
	return 0;
}

int build_from_blocks(const char *day, struct time_span span, const struct block *blocks,
		      size_t count, const time_span_vec *notable)
{
	CLEANUP(builder_free) struct builder builder;
	struct stack_taker taker = { &builder.names };
	struct piece_sums whole = { span, ALL_TABLES };
	int error = 0;

	builder_init(&builder, span);
	for (size_t i = 0; i < count && !error;) {
		int64_t start = blocks[i].span.start / QUARTER_DAY * QUARTER_DAY;
		/* Tracks are not summed, so the hours' own serve any longer time. */
		struct piece_sums quarter = { { start, start + QUARTER_DAY },
					      ALL_TABLES & ~TABLE_BIT(TABLE_SIGNALS) };
		bool has_quarters = span_length(span) > QUARTER_DAY;

		for (; i < count && !error && blocks[i].span.start < quarter.span.end; i++)
			error = add_block(&builder, &blocks[i], &taker,
					  has_quarters ? &quarter : &whole);
		if (has_quarters)
			write_sums(&builder, &quarter, &whole);
	}
	write_sums(&builder, &whole, NULL);
	idmap_free(&taker.known);
	vec_each(file, &builder.writer.block.files)
		vec_each(time, notable)
			file->is_notable |=
				file->minute < time->end && file->minute + MINUTE > time->start;
	return error ?: save(&builder, day);
}
