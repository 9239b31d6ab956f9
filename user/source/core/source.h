/*
 * Where samples come from: archives on disk, or ClickHouse. An analysis sees what one file, or a
 * sum of files, holds at a time. If ClickHouse fails, or two bundles overlap, the process logs why
 * and exits, so that no wrong answer can pass for the right one.
 */
#pragma once

#include "base/io.h"
#include "model/selection.h"
#include "source/core/aggregation.h"
#include "store/format/segment.h"

struct source_reader {
	/* Gets those parts of each file in turn. Its stacks keep their numbers throughout. */
	struct profile *profile;
	unsigned sections;
	/* On any thread, so it must change nothing. */
	bool (*wants_file)(const void *context, const struct metadata *metadata);
	void (*on_file)(void *context, const struct metadata *metadata);
	/* Optional. */
	void (*show_progress)(size_t done, size_t total);
	void *context;
	void (*on_skipped_file)(void *context,
				const struct metadata *metadata); /* one that is not wanted */
	struct aggregation aggregation;
};

struct source_outcome {
	size_t files_read;
	name_vec problems; /* a sentence for each file or folder that could not be read */
	struct dict hosts; /* of the files that were taken */
	VEC(int64_t) host_ends;
};

/* Notes that the host has a recording up to that time. */
void source_outcome_add_host(struct source_outcome *outcome, const char *host, int64_t end);

void source_outcome_free(struct source_outcome *outcome);

/* Reads the files that the selection's time, hosts and labels allow. */
void source_read(const struct selection *selection, const struct source_reader *reader,
		 struct source_outcome *outcome);

/* The newest recording, in the selection's time, of the event that it means. Free it either way. */
bool source_find_newest(const struct selection *selection, struct metadata *metadata);

/* Whether a recorder seems to be writing to it. */
bool source_is_growing(const struct selection *selection);

/* For how long a time that it has samples of may still get more. */
int64_t source_lateness(const struct selection *selection);

/* The first and last moment of the files that touch that time, damaged or not. False if none do. */
bool source_extent(const struct selection *selection, struct time_span near,
		   struct time_span *extent);
