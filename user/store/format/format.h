/* The constants of the archive's file format. docs/format.md is its specification. */
#pragma once

#include <stdint.h>

#define FORMAT_VERSION 2
#define SKIPPABLE_MAGIC 0x184d2a5c
#define FRAME_TAG "FLOG"
#define FINISHED_SUFFIX ".folded.zst"
#define OPEN_SUFFIX ".open"
#define DAY_FORMAT "%Y-%m-%d"
#define MINUTE_FORMAT "%Y%m%dT%H%M%SZ"
/* Each event but the recording's first has a folder within the day, whose name starts with this. */
#define EVENT_FOLDER_PREFIX "event="
#define BLOCK_SUFFIX ".block"
/* The temporary name of a finished file while it is being written. */
#define MERGE_NAME ".merging"
#define FOLDER_MODE 0750
#define FILE_MODE 0640

/* No frame unpacks to more than this, and no file is larger. */
#define MAX_FRAME_BYTES (512U << 20)
#define MAX_METADATA_BYTES (16U << 20)
#define MAX_VITALS_BYTES (64U << 20)

enum frame_content {
	CONTENT_METADATA = 1,
	CONTENT_COLUMNS = 2,
	CONTENT_VITALS = 3,
};

/*
 * The start of a skippable zstd frame, which `zstd -d` ignores. An ordinary zstd frame with the
 * content follows this header, inside the skippable one.
 */
struct frame_header {
	uint32_t magic;
	uint32_t size; /* the number of bytes that follow this field */
	char tag[4];
	uint16_t version;
	uint16_t content;
	uint64_t checksum;
};

#define SKIPPABLE_HEADER_SIZE 8

static inline uint64_t checksum_seed(const struct frame_header *header)
{
	return (uint64_t)header->version << 16 | header->content;
}

/* These numbers are stored in files, so they must never change. */
enum column {
	COLUMN_STRINGS = 1,
	COLUMN_MODULES,
	COLUMN_NAME_MODULES,
	COLUMN_MODULE_SWITCHES,
	COLUMN_TASK_PID,
	COLUMN_TASK_TID,
	COLUMN_TASK_CGROUP,
	COLUMN_SITE_MODULE,
	COLUMN_SITE_ADDRESS,
	COLUMN_SITE_FILE,
	COLUMN_SITE_LINE,
	COLUMN_LINE_ROWS,
	COLUMN_ROW_SLICE,
	COLUMN_ROW_TASK_V1,
	COLUMN_ROW_CPU,
	COLUMN_ROW_SITE_V1,
	COLUMN_ROW_MIXED,
	COLUMN_ROW_SAMPLES,
	COLUMN_ROW_WEIGHT,
	COLUMN_TASK_PROGRAM,
	COLUMN_ROW_TASK,
	COLUMN_ROW_SITE,
	COLUMN_ROW_FIRST_COUNTER = 32,
	COLUMN_COUNT = COLUMN_ROW_FIRST_COUNTER + 16,
};

enum vitals_column {
	VITALS_STRINGS = 1,
	VITALS_SERIES_NAME,
	VITALS_SERIES_SUBJECT,
	VITALS_SERIES_KIND,
	VITALS_SERIES_SCALE,
	VITALS_SERIES_POINTS,
	VITALS_POINT_GAP,
	VITALS_POINT_LENGTH,
	VITALS_POINT_VALUE,
	VITALS_POINT_RANGE, /* only in blocks */
	VITALS_COLUMN_COUNT,
};
