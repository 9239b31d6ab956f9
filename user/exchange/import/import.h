/*
 * Turns the output of `perf script`, or folded stacks, into an archive's minutes. For each file,
 * call import_read(), import_place() and import_store().
 */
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
	const char *event, *host; /* Either may be NULL. */
	json_t *labels;
	int64_t start; /* The time to give the first sample, or 0 to work it out. */
};

/*
 * Parses the file, and closes the descriptor. `imported` must be initialized. Returns false, after
 * logging why, if any line is bad or there is no sample.
 */
bool import_read(int fd, const char *name, const struct import_options *options,
		 struct imported *imported);

struct import_placement {
	int64_t shift; /* Adding this turns the file's times into wall-clock times. */
	struct time_span span;
	const char *basis; /* Says where the time came from, for a message. */
};

/* Decides at which time to store the samples. `changed_at` is when the file was last written. */
struct import_placement import_place(const struct imported *imported,
				     const struct import_options *options, int64_t changed_at);

/* Writes the minutes. Returns 0, -EALREADY if the archive had them all, or a negative errno. */
int import_store(const struct imported *imported, const struct import_options *options,
		 const struct import_placement *placement, struct store *store);
