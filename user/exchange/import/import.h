/* Turns other tools' text into an archive's minutes. */
#pragma once

#include "exchange/import/folded.h"
#include "store/archive/store.h"

enum import_format {
	IMPORT_DETECT,
	IMPORT_PERF_SCRIPT,
	IMPORT_FOLDED,
};

struct import_options {
	enum import_format format;
	enum folded_column column;
	const char *event, *host; /* or NULL */
	json_t *labels;
	int64_t start; /* of the first sample, or 0 */
};

/* Takes the descriptor. False, after saying why, if any line is bad or there is no sample. */
bool import_read(int fd, const char *name, const struct import_options *options,
		 struct imported *imported);

struct import_placement {
	int64_t shift; /* from the file's clock to the time of day */
	struct time_span span;
	const char *basis; /* what the time was taken from */
};

/* `changed_at` is when the file was last written. */
struct import_placement import_place(const struct imported *imported,
				     const struct import_options *options, int64_t changed_at);

/* -EALREADY if the archive had all of it. */
int import_store(const struct imported *imported, const struct import_options *options,
		 const struct import_placement *placement, struct store *store);
