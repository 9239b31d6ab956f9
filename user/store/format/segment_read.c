#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/clock.h"
#include "base/memory_cap.h"
#include "store/format/columns.h"
#include "store/format/segment.h"
#include "store/format/vitals_columns.h"

/*
 * A real minute unpacks to some tens of times its size, and to more only if it has deep recursion.
 * A frame beyond both of these limits is refused if it would not fit in memory.
 */
#define SUSPECT_RATIO 200
#define SUSPECT_BYTES (1U << 20)
/* Decoded rows take several times the room of their columns. */
#define DECODING_FACTOR 16

const char *segment_problem(enum segment_status status)
{
	static const char *const problems[] = {
		[SEGMENT_OK] = "is whole",
		[SEGMENT_TRUNCATED] = "is truncated",
		[SEGMENT_FOREIGN] = "is not a flamelog file, or its start is damaged",
		[SEGMENT_TOO_NEW] = "was written by a later flamelog; upgrade to read it",
		[SEGMENT_TOO_LARGE] =
			"unpacks to more than the format's limit of 512 MiB, or 64 MiB of vitals",
		[SEGMENT_BOMB] = ("unpacks to hundreds of times its size, and to more than fits "
				  "under this process's memory limit"),
		[SEGMENT_BAD_METADATA] = "is damaged in its summary",
		[SEGMENT_BAD_TEXT] = "is damaged in its stacks",
		[SEGMENT_BAD_COLUMNS] = "is damaged in its columns",
		[SEGMENT_BAD_VITALS] = "is damaged in its vitals",
	};

	return problems[status];
}

/* Decompresses a frame, and appends its content to `out`. */
static enum segment_status unpack(struct cursor frame, size_t limit, enum segment_status damaged,
				  struct buf *out)
{
	unsigned long long size = ZSTD_getFrameContentSize(frame.at, frame.left);

	if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN)
		return damaged;
	if (size > limit - out->len)
		return SEGMENT_TOO_LARGE;
	if (size > MAX(SUSPECT_BYTES, SUSPECT_RATIO * frame.left) &&
	    size > memory_cap() / DECODING_FACTOR)
		return SEGMENT_BOMB;

	size_t unpacked = ZSTD_decompress(buf_extend(out, size), size, frame.at, frame.left);

	if (ZSTD_getErrorCode(unpacked) == ZSTD_error_memory_allocation)
		die_of_memory();
	return unpacked == size ? SEGMENT_OK : damaged;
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
	enum segment_status status = take_skippable(file, SEGMENT_BAD_METADATA, &header, &packed);

	*segment = (struct segment){};
	if (status)
		return status;
	if (header.version > FORMAT_VERSION)
		return SEGMENT_TOO_NEW;
	if (header.content != CONTENT_METADATA ||
	    unpack(packed, MAX_METADATA_BYTES, SEGMENT_BAD_METADATA, &text))
		return SEGMENT_BAD_METADATA;

	autojson json_t *json = json_loadb(text.at, text.len, 0, NULL);
	const char *checksum;
	json_int_t body_bytes;

	if (json_unpack(json, "{ss sI}", "text_checksum", &checksum, "body_bytes", &body_bytes) ||
	    !metadata_from_json(json, &segment->metadata))
		return SEGMENT_BAD_METADATA;
	segment->text_checksum = strtoull(checksum, NULL, 16);
	segment->body = cursor_split(file, body_bytes);
	return segment->body.failed ? SEGMENT_TRUNCATED : SEGMENT_OK;
}

/* A segment's frames, still compressed. */
struct frames {
	struct cursor text, columns, vitals;
};

static enum segment_status check_frames(const struct segment *segment, struct frames *frames)
{
	struct cursor body = segment->body;

	frames->text = cursor_split(&body, ZSTD_findFrameCompressedSize(body.at, body.left));
	if (frames->text.failed ||
	    XXH3_64bits(frames->text.at, frames->text.left) != segment->text_checksum)
		return SEGMENT_BAD_TEXT;
	while (body.left) {
		enum segment_status damaged =
			frames->columns.at ? SEGMENT_BAD_VITALS : SEGMENT_BAD_COLUMNS;
		struct frame_header header;
		struct cursor packed;

		if (take_skippable(&body, damaged, &header, &packed))
			return damaged;
		if (header.content == CONTENT_COLUMNS)
			frames->columns = packed;
		else if (header.content == CONTENT_VITALS)
			frames->vitals = packed;
	}
	return frames->columns.at ? SEGMENT_OK : SEGMENT_BAD_COLUMNS;
}

struct column_set {
	struct buf bytes;
	struct cursor columns[COLUMN_COUNT];
};

static enum segment_status unpack_columns(struct cursor frame, size_t limit,
					  enum segment_status damaged, struct column_set *set)
{
	enum segment_status status = unpack(frame, limit, damaged, &set->bytes);
	struct cursor rest = cursor_over(set->bytes.at, status ? 0 : set->bytes.len);

	while (rest.left) {
		uint64_t number = cursor_uleb(&rest);
		struct cursor column = cursor_split(&rest, cursor_uleb(&rest));

		if (number < COLUMN_COUNT)
			set->columns[number] = column;
	}
	return rest.failed ? damaged : status;
}

static enum segment_status read_rows(const struct metadata *metadata, const struct frames *frames,
				     unsigned sections, struct profile *profile)
{
	autobuf struct buf text = {};
	autobuf struct column_set set = {};

	return unpack(frames->text, MAX_FRAME_BYTES, SEGMENT_BAD_TEXT, &text) ?:
	       unpack_columns(frames->columns, MAX_FRAME_BYTES, SEGMENT_BAD_COLUMNS, &set) ?:
	       columns_decode(metadata, cursor_over(text.at, text.len), set.columns, sections, profile) ? SEGMENT_OK : SEGMENT_BAD_COLUMNS;
}

static enum segment_status read_vitals(int64_t minute, struct cursor frame, struct vitals *vitals)
{
	autobuf struct column_set set = {};

	return unpack_columns(frame, MAX_VITALS_BYTES, SEGMENT_BAD_VITALS, &set)
		       ?: vitals_decode((struct time_span){ minute, minute + MINUTE }, set.columns,
					NULL, vitals)
			  ? SEGMENT_OK
			  : SEGMENT_BAD_VITALS;
}

enum segment_status segment_read(const struct segment *segment, unsigned sections,
				 struct profile *profile)
{
	size_t points_before = profile->vitals.points.len;
	struct frames frames = {};
	enum segment_status status = check_frames(segment, &frames);

	if (!status && (sections & SECTION_VITALS) && frames.vitals.at)
		status = read_vitals(segment->metadata.minute, frames.vitals, &profile->vitals);
	if (!status && (sections & SECTION_ROWS))
		status = read_rows(&segment->metadata, &frames, sections, profile);
	if (status)
		profile->vitals.points.len = points_before;
	return status;
}
