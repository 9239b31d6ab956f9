#include <errno.h>
#include <xxhash.h>
#include <zstd.h>

#include "store/format/segment.h"
#include "store/format/vitals_columns.h"

#define TEXT_PIECE_SIZE (128U << 10)

/* Makes one zstd frame at the end of `out`. */
struct compressor {
	ZSTD_CCtx *zstd;
	struct buf *out;
	int error;
};

static void compressor_free(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->zstd);
}

static struct compressor compressor_start(size_t size, int level, struct buf *out)
{
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	if (!zstd || size > MAX_FRAME_BYTES)
		return (struct compressor){ zstd, .error = zstd ? -EFBIG : -ENOMEM };
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
	/* The level's default tables would take over 10 MB of memory, and save only about 1%. */
	if (level > OPEN_LEVEL) {
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, 17);
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, 21);
		/* Folded lines have many near matches, and the longest is worth the search. */
		ZSTD_CCtx_setParameter(zstd, ZSTD_c_searchLog, 6);
	}
	ZSTD_CCtx_setPledgedSrcSize(zstd, size);
	return (struct compressor){ zstd, out };
}

static void compressor_add(struct compressor *compressor, const struct buf *bytes,
			   ZSTD_EndDirective then)
{
	ZSTD_inBuffer input = { bytes->at, bytes->len, 0 };
	struct buf *out = compressor->out;

	while (!compressor->error) {
		ZSTD_outBuffer output = { buf_extend(out, ZSTD_CStreamOutSize()),
					  ZSTD_CStreamOutSize(), 0 };
		size_t unflushed = ZSTD_compressStream2(compressor->zstd, &output, &input, then);

		buf_truncate(out, out->len - output.size + output.pos);
		if (ZSTD_isError(unflushed))
			compressor->error = -ENOMEM;
		if (input.pos == input.size && (!unflushed || then == ZSTD_e_continue))
			return;
	}
}

/* Each buffer gets zstd blocks of its own, since their statistics differ. */
static int compress(const struct buf *buffers, size_t count, int level, struct buf *out)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += buffers[i].len;

	CLEANUP(compressor_free) struct compressor compressor = compressor_start(size, level, out);

	for (size_t i = 0; i < count; i++)
		compressor_add(&compressor, &buffers[i], i + 1 < count ? ZSTD_e_flush : ZSTD_e_end);
	return compressor.error;
}

static size_t size_of_line(const struct profile *profile, const struct encoded_line *line)
{
	struct stack stack = profile_stack(profile, line->stack);
	/* A separator after each frame, the weight's first digit, and the newline. */
	size_t size = stack.depth + 2;

	for (size_t i = 0; i < stack.depth; i++)
		size += dict_key_size(&profile->strings,
				      profile_frame(profile, stack.frames[i])->text);
	for (uint64_t rest = line->weight; rest /= 10;)
		size++;
	return size;
}

static int compress_text(const struct profile *profile, const struct encoded_rows *encoded,
			 int level, struct buf *out)
{
	autobuf struct buf piece = {};
	size_t size = 0;

	vec_each(line, &encoded->lines)
		size += size_of_line(profile, line);

	CLEANUP(compressor_free) struct compressor compressor = compressor_start(size, level, out);

	vec_each(line, &encoded->lines) {
		char weight[32];

		if (compressor.error)
			break;
		profile_fold_stack(profile, line->stack, &piece);
		buf_add(&piece, weight, sprintf(weight, " %lu\n", line->weight));
		if (piece.len >= TEXT_PIECE_SIZE) {
			compressor_add(&compressor, &piece, ZSTD_e_continue);
			piece.len = 0;
		}
	}
	compressor_add(&compressor, &piece, ZSTD_e_end);
	return compressor.error;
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

static json_t *describe_body(const struct segment_body *body)
{
	json_t *slices = json_array();

	vec_each(slice, &body->slices)
		json_array_append_new(slices, json_pack("[II]", slice->user, slice->kernel));
	return json_pack("{so so sI}", "slices", slices, "text_checksum",
			 json_sprintf("%016lx", body->text_checksum), "body_bytes",
			 (json_int_t)body->bytes.len);
}

int segment_pack_stashed(const struct metadata *metadata, struct profile *profile,
			 struct row_stash *stash, int zstd_level, struct segment_body *body)
{
	autobuf struct buf bytes = {};
	struct encoded_rows encoded = {};

	row_stash_take(stash, profile, metadata->counters.len);
	columns_encode(metadata, profile, stash, &encoded);
	row_stash_free(stash);

	int text_error = compress_text(profile, &encoded, zstd_level, &bytes);
	uint64_t text_checksum = XXH3_64bits(bytes.at, bytes.len);
	int error = add_columns(CONTENT_COLUMNS, encoded.columns, zstd_level, &bytes) ?: text_error ?:
 add_vitals(metadata->minute, &profile->vitals, zstd_level, &bytes);

	/* The compressor's buffer has much spare room, so the body gets a tight copy. */
	*body = (struct segment_body){ .text_checksum = text_checksum, encoded.slices };
	buf_add(&body->bytes, bytes.at, bytes.len);
	vec_free(&encoded.lines);
	return error;
}

int segment_pack(const struct metadata *metadata, struct profile *profile, int zstd_level,
		 struct segment_body *body)
{
	return segment_pack_stashed(metadata, profile, &(struct row_stash){}, zstd_level, body);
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
