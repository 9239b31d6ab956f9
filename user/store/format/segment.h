/*
 * A segment is a metadata, folded text, columns and vitals, as a run of zstd frames.
 * A finished file is one segment. An open file has one for each drain.
 */
#pragma once

#include "base/cursor.h"
#include "model/profile.h"
#include "store/format/format.h"

/* An open file is read once more and then deleted, so speed counts for more than size. */
#define OPEN_LEVEL 1

struct slice_samples {
	uint64_t user, kernel;
};

/* All of a segment but its metadata, whose ID and losses may still change. */
struct segment_body {
	struct buf bytes;
	uint64_t text_checksum;
	/* The samples in each slice, so that a timeline needs no more than the metadata. */
	VEC(struct slice_samples) slices;
};

/* -EFBIG if it would pass the format's limits. Free the body either way. */
int segment_pack(const struct metadata *metadata, struct profile *profile, int zstd_level,
		 struct segment_body *body);
void segment_body_free(struct segment_body *body);

/* Appends the segment to `out`. */
int segment_join(const struct metadata *metadata, const struct segment_body *body, int zstd_level,
		 struct buf *out);

/* Both steps at once. */
int segment_write(const struct metadata *metadata, struct profile *profile, int zstd_level,
		  struct buf *out);

enum segment_status {
	SEGMENT_OK,
	SEGMENT_TRUNCATED,
	SEGMENT_FOREIGN,
	SEGMENT_TOO_NEW,
	SEGMENT_TOO_LARGE,
	SEGMENT_BOMB,
	SEGMENT_BAD_METADATA,
	SEGMENT_BAD_TEXT,
	SEGMENT_BAD_COLUMNS,
	SEGMENT_BAD_VITALS,
};

/* Finishes the sentence "The file ...". */
const char *segment_problem(enum segment_status status);

struct segment {
	struct metadata metadata;
	struct cursor body;
	uint64_t text_checksum;
};

/* Reads the next segment's metadata and steps over the rest. Free the segment either way. */
enum segment_status segment_open(struct cursor *file, struct segment *segment);

static inline void segment_free(struct segment *segment)
{
	metadata_free(&segment->metadata);
}

enum segment_section {
	SECTION_ROWS = 1,
	SECTION_VITALS = 2,
	ALL_SECTIONS = SECTION_ROWS | SECTION_VITALS,
};

/* Checks every frame, and adds those parts to the profile. On failure it adds none. */
enum segment_status segment_read(const struct segment *segment, unsigned sections,
				 struct profile *profile);
