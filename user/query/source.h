/* Where samples come from. An analysis sees one segment at a time, and no file. */
#pragma once

#include "base/io.h"
#include "query/selection.h"

struct source_reader {
	/* Gets the rows of each segment in turn. Its stacks keep their numbers throughout. */
	struct profile *profile;
	void (*take_segment)(void *context, const struct summary *summary);
	/* Optional. */
	void (*show_progress)(size_t done, size_t total);
	void *context;
};

struct source_outcome {
	size_t files_read;
	name_vec problems; /* a sentence for each file or folder that could not be read */
};

/* Reads the segments that the selection's time, hosts and labels allow. */
void source_read(const struct selection *selection, const struct source_reader *reader,
		 struct source_outcome *outcome);

/* The first and last moment that the source holds. False if it holds nothing. */
bool source_extent(const struct selection *selection, struct time_span *extent);
