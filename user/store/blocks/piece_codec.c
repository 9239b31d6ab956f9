#include "store/blocks/piece_codec.h"

#include <errno.h>

#include "base/clock.h"
#include "store/blocks/coding.h"
#include "store/blocks/rows_codec.h"
#include "store/blocks/tracks_codec.h"

/* A part's kind is that of its table, or one of these. Each has an entry for each recording. */
enum {
	PART_COUNTERS = 16, /* plus the kind of the table that they belong to */
	PART_METADATA = 32,
	PART_DICTIONARY, /* plus its kind */
};

/* The metadata's JSON allows only spans within one minute, so the spans are stored after it. */
static void encode_metadata(const struct metadata *metadata, int64_t start, struct buf *out)
{
	struct metadata without_spans = *metadata;

	without_spans.spans.len = 0;

	autojson json_t *json = metadata_to_json(&without_spans);
	autofree char *text = json_dumps(json, JSON_COMPACT);

	add_run(out, text, text ? strlen(text) : 0);
	buf_add_uleb(out, metadata->spans.len);
	vec_each(span, &metadata->spans) {
		buf_add_uleb(out, span->start - start);
		buf_add_uleb(out, span_length(*span));
	}
}

static bool decode_metadata(struct cursor *from, struct time_span within, struct metadata *metadata)
{
	struct cursor text = take_run(from);
	autojson json_t *json = json_loadb((const char *)text.at, text.left, 0, NULL);

	if (!metadata_from_json(json, metadata))
		return false;
	metadata->minute = within.start;
	metadata->summed_ns = span_length(within);
	for (uint64_t count = cursor_uleb(from); count; count--) {
		uint64_t start = cursor_uleb(from), length = cursor_uleb(from),
			 room = span_length(within);

		if (from->failed || start > room || length > room - start)
			return false;
		vec_push(&metadata->spans,
			 (struct time_span){ within.start + (int64_t)start,
					     within.start + (int64_t)(start + length) });
	}
	return !from->failed;
}

static void write_table(const struct piece *piece, enum table_kind kind,
			struct dictionary_writer *dictionaries, struct block_writer *writer)
{
	autobuf struct buf content = {}, counters = {};

	vec_each(recording, &piece->recordings) {
		struct piece_table *table = &recording->tables[kind];
		struct buf columns[COLUMN_COUNT] = {};

		if (table_has_rows(kind)) {
			rows_encode(table, &recording->metadata, &dictionaries[SMALL_DICTIONARY],
				    &dictionaries[dictionary_of_stacks(kind)], &content, &counters);
		} else {
			vitals_encode(piece->span.start, &table->vitals, columns);
			add_columns(&content, columns, VITALS_COLUMN_COUNT);
		}
		if (kind == TABLE_SIGNALS)
			tracks_encode(&table->tracks, &content);
	}
	block_writer_add_part(writer, kind, piece->span, &content);
	if (table_has_rows(kind))
		block_writer_add_part(writer, PART_COUNTERS + kind, piece->span, &counters);
}

void piece_write(const struct piece *piece, struct dictionary_writer dictionaries[DICTIONARY_COUNT],
		 struct block_writer *writer)
{
	autobuf struct buf content = {};

	vec_each(recording, &piece->recordings)
		encode_metadata(&recording->metadata, piece->span.start, &content);
	block_writer_add_part(writer, PART_METADATA, piece->span, &content);
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		if (piece->tables & TABLE_BIT(kind))
			write_table(piece, kind, dictionaries, writer);
}

void dictionaries_write(const struct dictionary_writer dictionaries[DICTIONARY_COUNT],
			struct block_writer *writer)
{
	for (int kind = 0; kind < DICTIONARY_COUNT; kind++) {
		autobuf struct buf content = {};

		dictionary_encode(&dictionaries[kind], &content);
		block_writer_add_part(writer, PART_DICTIONARY + kind, writer->block.span, &content);
	}
}

bool block_has_piece(const struct block *block, struct time_span span, unsigned tables)
{
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		if (tables & TABLE_BIT(kind) && !block_find_part(block, kind, span))
			return false;
	return block_find_part(block, PART_METADATA, span);
}

static int read_part(const struct block *block, unsigned kind, struct time_span span,
		     struct buf *out)
{
	return block_read_part(block, block_find_part(block, kind, span), out);
}

int dictionaries_read(const struct block *block, unsigned tables,
		      struct block_dictionary dictionaries[DICTIONARY_COUNT])
{
	bool is_needed[] = { tables & (TABLE_BIT(TABLE_STEAL) - 1), tables & WHOLE_STACK_TABLES };
	int error = 0;

	for (int kind = 0; kind < DICTIONARY_COUNT && is_needed[kind] && !error; kind++) {
		autobuf struct buf content = {};

		error = read_part(block, PART_DICTIONARY + kind, block->span, &content);
		if (!error &&
		    !dictionary_decode(cursor_over(content.at, content.len), &dictionaries[kind]))
			error = -EBADMSG;
	}
	return error;
}

int piece_read_table(const struct block *block,
		     const struct block_dictionary dictionaries[DICTIONARY_COUNT],
		     const struct piece_request *request, enum table_kind kind, struct piece *piece)
{
	bool has_counters = table_has_rows(kind) && request->with_counters;
	autobuf struct buf content = {}, counters = {};
	int error = read_part(block, kind, piece->span, &content)
			    ?: has_counters
			       ? read_part(block, PART_COUNTERS + kind, piece->span, &counters)
			       : 0;
	struct cursor from = cursor_over(content.at, content.len),
		      counts = cursor_over(counters.at, counters.len);
	struct rows_context context = { &dictionaries[SMALL_DICTIONARY].names,
					dictionaries[dictionary_of_stacks(kind)].leaves.len,
					span_length(piece->span),
					TABLE_BIT(kind) & WHOLE_STACK_TABLES
						? request->wanted_stacks
						: NULL,
					request->wanted_series,
					request->without_time && kind == TABLE_STACKS };

	vec_each(recording, &piece->recordings) {
		struct piece_table *table = &recording->tables[kind];
		struct cursor columns[COLUMN_COUNT] = {};

		context.skips_rows =
			request->wants && !request->wants(request->context, &recording->metadata);
		if (!table_has_rows(kind))
			take_columns(&from, columns, VITALS_COLUMN_COUNT);
		if (!error &&
		    !(table_has_rows(kind) ? rows_decode(&from, has_counters ? &counts : NULL,
							 &recording->metadata, &context, table)
					   : vitals_decode(piece->span, columns,
							   request->wanted_vitals, &table->vitals)))
			error = -EBADMSG;
		if (!error && kind == TABLE_SIGNALS &&
		    !tracks_decode(&from, span_length(piece->span) / SECOND, &table->tracks))
			error = -EBADMSG;
	}
	return error;
}

int piece_read(const struct block *block,
	       const struct block_dictionary dictionaries[DICTIONARY_COUNT],
	       const struct piece_request *request, struct piece *piece)
{
	autobuf struct buf content = {};
	int error = read_part(block, PART_METADATA, request->span, &content);

	*piece = (struct piece){ request->span, request->tables };
	for (struct cursor from = cursor_over(content.at, content.len); from.left && !error;)
		if (!decode_metadata(
			    &from, piece->span,
			    &vec_grow_to(&piece->recordings, piece->recordings.len)->metadata))
			error = -EBADMSG;
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT && !error; kind++)
		if (request->tables & TABLE_BIT(kind))
			error = piece_read_table(block, dictionaries, request, kind, piece);
	return error;
}

void table_translate(struct piece_table *table, enum table_kind kind,
		     struct block_dictionary dictionaries[DICTIONARY_COUNT], struct stack_taker *to)
{
	struct block_dictionary *stacks = &dictionaries[dictionary_of_stacks(kind)];
	uint32_t last = DICT_MISSING, copy = 0;

	vec_each(task, &table->tasks)
		*task = dictionary_copy_task(&dictionaries[SMALL_DICTIONARY], *task, to);
	vec_each(row, &table->rows) {
		if (row->stack != last)
			copy = dictionary_copy_stack(stacks, last = row->stack, to);
		row->stack = copy;
	}
}
