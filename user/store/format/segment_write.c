#include <errno.h>
#include <xxhash.h>
#include <zstd.h>

#include "store/format/columns.h"
#include "store/format/segment.h"
#include "store/format/vitals_columns.h"

static void free_compressor(ZSTD_CCtx **compressor)
{
	ZSTD_freeCCtx(*compressor);
}

/*
 * Compresses the buffers into one zstd frame. Each buffer gets zstd blocks of its own, since their
 * statistics differ.
 */
static int compress(const struct buf *buffers, size_t count, int level, struct buf *out)
{
	CLEANUP(free_compressor) ZSTD_CCtx *compressor = ZSTD_createCCtx();
	size_t size = 0, start = out->len;

	for (size_t i = 0; i < count; i++)
		size += buffers[i].len;
	if (!compressor || size > MAX_FRAME_BYTES)
		return compressor ? -EFBIG : -ENOMEM;
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
	/* The level's default tables would take over 10 MB of memory, and save only about 1%. */
	if (level > OPEN_LEVEL) {
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, 17);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_windowLog, 21);
		/* Folded lines have many near matches, and the longest is worth the search. */
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_searchLog, 6);
	}
	ZSTD_CCtx_setPledgedSrcSize(compressor, size);

	for (size_t i = 0; i < count; i++) {
		ZSTD_inBuffer input = { buffers[i].at, buffers[i].len, 0 };
		size_t unflushed;

		do {
			ZSTD_outBuffer output = { buf_extend(out, ZSTD_CStreamOutSize()),
						  ZSTD_CStreamOutSize(), 0 };

			unflushed = ZSTD_compressStream2(compressor, &output, &input,
							 i + 1 < count ? ZSTD_e_flush : ZSTD_e_end);
			buf_truncate(out, ZSTD_isError(unflushed)
						  ? start
						  : out->len - output.size + output.pos);
			if (ZSTD_isError(unflushed))
				return -ENOMEM;
		} while (unflushed || input.pos < input.size);
	}
	return 0;
}

static int add_skippable(enum frame_content content, const struct buf *buffers, size_t count,
			 int level, struct buf *out)
{
	struct frame_header header = { .magic = SKIPPABLE_MAGIC,
				       .version = FORMAT_VERSION,
				       .content = content };
	autobuf struct buf packed = {};
	int error = compress(buffers, count, level, &packed);

	memcpy(header.tag, FRAME_TAG, sizeof(header.tag));
	header.size = sizeof(header) - SKIPPABLE_HEADER_SIZE + packed.len;
	header.checksum = XXH3_64bits_withSeed(packed.at, packed.len, checksum_seed(&header));
	buf_add(out, &header, sizeof(header));
	buf_add(out, packed.at, packed.len);
	return error;
}

/* Frees the columns. */
static int add_columns(enum frame_content content, struct buf columns[COLUMN_COUNT], int level,
		       struct buf *out)
{
	struct buf buffers[COLUMN_COUNT] = {};
	size_t count = 0, size = 0;

	for (int column = 0; column < COLUMN_COUNT; column++) {
		if (columns[column].len) {
			buf_add_uleb(&buffers[count], column);
			buf_add_uleb(&buffers[count], columns[column].len);
			buf_add(&buffers[count], columns[column].at, columns[column].len);
			size += buffers[count++].len;
		}
		free(columns[column].at);
	}

	int error = content == CONTENT_VITALS && size > MAX_VITALS_BYTES
			    ? -EFBIG
			    : add_skippable(content, buffers, count, level, out);

	while (count)
		free(buffers[--count].at);
	return error;
}

static int add_vitals(int64_t minute, struct vitals *vitals, int level, struct buf *out)
{
	struct buf columns[COLUMN_COUNT] = {};

	if (!vitals->points.len)
		return 0;
	vitals_encode(minute, vitals, columns);
	return add_columns(CONTENT_VITALS, columns, level, out);
}

static void count_slices(struct segment_body *body, const struct profile *profile)
{
	vec_each(row, &profile->rows) {
		struct stack stack = profile_stack(profile, row->stack);
		const char *leaf = profile_frame_text(profile, stack.frames[stack.depth - 1]);
		struct slice_samples *slice = vec_grow_to(&body->slices, row->slice);
		size_t length;

		if (frame_name_kind(leaf, &length) == FRAME_KERNEL)
			slice->kernel += row->samples;
		else
			slice->user += row->samples;
	}
}

static json_t *describe_body(const struct segment_body *body)
{
	json_t *slices = json_array();

	vec_each(slice, &body->slices)
		json_array_append_new(slices, json_pack("[II]", slice->user, slice->kernel));
	return json_pack("{so so sI}", "slices", slices, "text_checksum",
			 json_sprintf("%016lx", body->text_checksum), "body_bytes",
			 (json_int_t)body->bytes.len);
}

int segment_pack(const struct metadata *metadata, struct profile *profile, int zstd_level,
		 struct segment_body *body)
{
	autobuf struct buf text = {}, bytes = {};
	struct buf columns[COLUMN_COUNT] = {};

	columns_encode(metadata, profile, &text, columns);

	int text_error = compress(&text, 1, zstd_level, &bytes);
	uint64_t text_checksum = XXH3_64bits(bytes.at, bytes.len);
	int error = add_columns(CONTENT_COLUMNS, columns, zstd_level, &bytes) ?: text_error ?:
 add_vitals(metadata->minute, &profile->vitals, zstd_level, &bytes);

	/* The compressor's buffer has much spare room, so the body gets a tight copy. */
	*body = (struct segment_body){ .text_checksum = text_checksum };
	buf_add(&body->bytes, bytes.at, bytes.len);
	count_slices(body, profile);
	return error;
}

void segment_body_free(struct segment_body *body)
{
	free(body->bytes.at);
	vec_free(&body->slices);
}

int segment_join(const struct metadata *metadata, const struct segment_body *body, int zstd_level,
		 struct buf *out)
{
	autojson json_t *json = metadata_to_json(metadata);

	json_object_update_new(json, describe_body(body));

	autofree char *text = json_dumps(json, JSON_COMPACT);

	if (!text)
		return -ENOMEM;

	int error = add_skippable(CONTENT_METADATA, &(struct buf){ text, strlen(text) }, 1,
				  zstd_level, out);

	buf_add(out, body->bytes.at, body->bytes.len);
	return error;
}

int segment_write(const struct metadata *metadata, struct profile *profile, int zstd_level,
		  struct buf *out)
{
	CLEANUP(segment_body_free) struct segment_body body;

	return segment_pack(metadata, profile, zstd_level, &body)
		       ?: segment_join(metadata, &body, zstd_level, out);
}
