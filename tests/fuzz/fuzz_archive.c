/* Archive files. Checksums would stop a fuzzer, so the input is also taken as their content. */
#include "base/clock.h"
#include "fuzz.h"

#include "base/clock.h"
#include "store/format/columns.h"
#include "store/format/segment.h"
#include "store/format/vitals_columns.h"

static void read_as_file(struct cursor input, struct profile *profile)
{
	CLEANUP(segment_free) struct segment segment;

	if (!segment_open(&input, &segment))
		segment_read(&segment, ALL_SECTIONS, profile);
}

static void read_as_metadata(struct cursor input)
{
	autojson json_t *json = json_loadb((const char *)input.at, input.left, 0, NULL);
	CLEANUP(metadata_free) struct metadata metadata;

	metadata_from_json(json, &metadata);
}

/* The input is the text and then each column, each after its size in one byte. */
static void read_as_columns(struct cursor input, struct profile *profile)
{
	struct metadata metadata = { .slice_ns = SECOND, .period = 1, .stored = 1 };
	struct cursor columns[COLUMN_COUNT], again[COLUMN_COUNT];

	for (int i = 0; i < COLUMN_COUNT; i++) {
		size_t size = cursor_uint(&input, 1);

		columns[i] = input.left ? cursor_split(&input, MIN(size, input.left))
					: (struct cursor){};
	}
	memcpy(again, columns, sizeof(again));
	columns_decode(&metadata, columns[0], columns, ALL_SECTIONS, profile);
	vitals_decode((struct time_span){ 0, MINUTE }, again, NULL, &profile->vitals);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(profile_free) struct profile profile;

	profile_init(&profile);
	read_as_file(cursor_over(bytes, size), &profile);
	read_as_metadata(cursor_over(bytes, size));
	read_as_columns(cursor_over(bytes, size), &profile);
	return 0;
}
