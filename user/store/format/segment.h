/*
 * Writes and reads segments, which archive files are made of. A segment is a run of zstd frames:
 * the metadata, the folded text, the columns and the vitals.
 *
 * The recorder appends one segment to the open file at each drain. When the minute ends, it merges
 * them into a finished file of a single segment.
 */
#pragma once

#include "store/format/columns.h"

/* The zstd level for open files. They live for a minute, so speed matters more than size. */
#define OPEN_LEVEL 1

/*
 * A segment without its metadata. The body can be compressed early, while the ID and the count of
 * losses in the metadata may change until the segment is written.
 */
struct segment_body {
	struct buf bytes;
	uint64_t text_checksum;
	/* The samples in each slice. They go into the metadata, where they are cheap to read. */
	slice_samples_vec slices;
};

/*
 * Compresses the profile into `body`, and takes its rows away. Returns 0 or a
 * negative errno, which is -EFBIG if it exceeds the format's limits. Free the body either way.
 */
int segment_pack(const struct metadata *metadata, struct profile *profile, int zstd_level,
		 struct segment_body *body);

/* The same, if some of the profile's rows have been moved to a stash. It empties that too. */
int segment_pack_stashed(const struct metadata *metadata, struct profile *profile,
			 struct row_stash *stash, int zstd_level, struct segment_body *body);
void segment_body_free(struct segment_body *body);

/* Appends the metadata and the body to `out`, as one segment. Returns 0 or a negative errno. */
int segment_join(const struct metadata *metadata, const struct segment_body *body, int zstd_level,
		 struct buf *out);

/* Does segment_pack() and segment_join() in one call. */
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

/* Returns words that complete the sentence "The file ...", such as "is damaged in its summary". */
const char *segment_problem(enum segment_status status);

struct segment {
	struct metadata metadata;
	struct cursor body;
	uint64_t text_checksum;
};

/*
 * Parses the next segment's metadata, and moves the cursor past the whole segment. The body stays
 * compressed, and points into the file's bytes. Free the segment either way.
 */
enum segment_status segment_open(struct cursor *file, struct segment *segment);

static inline void segment_free(struct segment *segment)
{
	metadata_free(&segment->metadata);
}

/* The sections of a segment that can be decoded separately. */
enum segment_section {
	SECTION_ROWS = 1,
	SECTION_VITALS = 2,
	ALL_SECTIONS = SECTION_ROWS | SECTION_VITALS,
	/* These may be added to leave detail out. It then reads as 0, and rows may be added up. */
	WITHOUT_SITES = 4,
	WITHOUT_COUNTERS = 8,
	WITHOUT_CPUS = 16,
	WITHOUT_THREADS = 32,
	WITHOUT_SLICES = 64,
};

/*
 * Checks all frames of the segment, and adds the requested sections to the profile. On failure it
 * adds no rows and no vitals.
 */
enum segment_status segment_read(const struct segment *segment, unsigned sections,
				 struct profile *profile);
