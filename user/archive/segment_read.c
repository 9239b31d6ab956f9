#include <xxhash.h>
#include <zstd.h>

#include "archive/columns.h"
#include "archive/segment.h"

const char *segment_problem(enum segment_status status)
{
	static const char *const problems[] = {
		[SEGMENT_OK] = "is whole",
		[SEGMENT_TRUNCATED] = "is truncated",
		[SEGMENT_FOREIGN] = "is not a flamelog file, or its start is damaged",
		[SEGMENT_TOO_NEW] = "was written by a later flamelog; upgrade to read it",
		[SEGMENT_TOO_LARGE] = "unpacks to more than the format's limit of 512 MiB",
		[SEGMENT_BAD_SUMMARY] = "is damaged in its summary",
		[SEGMENT_BAD_TEXT] = "is damaged in its stacks",
		[SEGMENT_BAD_COLUMNS] = "is damaged in its columns",
	};

	return problems[status];
}

/* Appends the frame's content. */
static enum segment_status unpack(struct cursor frame, size_t limit, enum segment_status damaged,
				  struct buf *out)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.at, frame.left);

	if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
		return damaged;
	if (size > limit - out->len)
		return SEGMENT_TOO_LARGE;
	return ZSTD_decompress(buf_extend(out, size), size, frame.at, frame.left) == size
		       ? SEGMENT_OK
		       : damaged;
}

static enum segment_status take_skippable(struct cursor *from, enum segment_status damaged,
					  struct frame_header *header, struct cursor *packed)
{
	const void *bytes = cursor_take(from, sizeof(*header));

	if (!bytes)
		return SEGMENT_TRUNCATED;
	memcpy(header, bytes, sizeof(*header));
	if (header->magic != SKIPPABLE_MAGIC ||
	    memcmp(header->tag, FRAME_TAG, sizeof(header->tag)) != 0)
		return SEGMENT_FOREIGN;
	*packed = cursor_split(from,
			       (uint64_t)header->size + SKIPPABLE_HEADER_SIZE - sizeof(*header));
	if (packed->failed)
		return SEGMENT_TRUNCATED;
	return XXH3_64bits_withSeed(packed->at, packed->left, checksum_seed(header)) ==
			       header->checksum
		       ? SEGMENT_OK
		       : damaged;
}

enum segment_status segment_open(struct cursor *file, struct segment *segment)
{
	autobuf struct buf text = {};
	struct frame_header header;
	struct cursor packed;
	enum segment_status status = take_skippable(file, SEGMENT_BAD_SUMMARY, &header, &packed);

	*segment = (struct segment){};
	if (status)
		return status;
	if (header.version > FORMAT_VERSION)
		return SEGMENT_TOO_NEW;
	if (header.content != CONTENT_SUMMARY ||
	    unpack(packed, MAX_SUMMARY_BYTES, SEGMENT_BAD_SUMMARY, &text))
		return SEGMENT_BAD_SUMMARY;

	autojson json_t *json = json_loadb(text.at, text.len, 0, NULL);
	const char *checksum;
	json_int_t body_bytes;

	if (json_unpack(json, "{ss sI}", "text_checksum", &checksum, "body_bytes", &body_bytes) ||
	    !summary_from_json(json, &segment->summary))
		return SEGMENT_BAD_SUMMARY;
	segment->text_checksum = strtoull(checksum, NULL, 16);
	segment->body = cursor_split(file, body_bytes);
	return segment->body.failed ? SEGMENT_TRUNCATED : SEGMENT_OK;
}

static enum segment_status take_text(struct cursor *body, uint64_t checksum, struct buf *text)
{
	struct cursor frame =
		cursor_split(body, ZSTD_findFrameCompressedSize(body->at, body->left));

	if (frame.failed || XXH3_64bits(frame.at, frame.left) != checksum)
		return SEGMENT_BAD_TEXT;
	return unpack(frame, MAX_FRAME_BYTES, SEGMENT_BAD_TEXT, text);
}

enum segment_status segment_read_rows(const struct segment *segment, struct profile *profile)
{
	autobuf struct buf text = {}, all_columns = {};
	struct cursor body = segment->body, columns[COLUMN_COUNT] = {};
	enum segment_status status = take_text(&body, segment->text_checksum, &text);

	while (body.left && !status) {
		struct frame_header header;
		struct cursor packed;

		if (take_skippable(&body, SEGMENT_BAD_COLUMNS, &header, &packed))
			return SEGMENT_BAD_COLUMNS;
		if (header.content == CONTENT_COLUMNS)
			status = unpack(packed, MAX_FRAME_BYTES, SEGMENT_BAD_COLUMNS, &all_columns);
	}
	if (status)
		return status;

	struct cursor rest = cursor_over(all_columns.at, all_columns.len);

	while (rest.left) {
		uint64_t number = cursor_uleb(&rest);
		struct cursor column = cursor_split(&rest, cursor_uleb(&rest));

		if (number < COLUMN_COUNT)
			columns[number] = column;
	}
	if (rest.failed ||
	    !columns_decode(&segment->summary, cursor_over(text.at, text.len), columns, profile))
		return SEGMENT_BAD_COLUMNS;
	return SEGMENT_OK;
}
