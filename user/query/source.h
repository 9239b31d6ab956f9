/* Where samples come from. An analysis sees what one file holds at a time, and no path. */
#pragma once

#include "archive/segment.h"
#include "base/io.h"
#include "query/selection.h"

struct source_reader {
	/* Gets those parts of each file in turn. Its stacks keep their numbers throughout. */
	struct profile *profile;
	unsigned parts;
	bool (*wants_file)(void *context, const struct summary *summary);
	void (*take_file)(void *context, const struct summary *summary);
	/* Optional. */
	void (*show_progress)(size_t done, size_t total);
	void *context;
};

struct source_outcome {
	size_t files_read;
	name_vec problems; /* a sentence for each file or folder that could not be read */
};

/* Reads the files that the selection's time, hosts and labels allow. */
void source_read(const struct selection *selection, const struct source_reader *reader,
		 struct source_outcome *outcome);

/* The event that the selection means, as the newest recording in its time spells it. */
void source_find_event(const struct selection *selection, char event[EVENT_NAME_SIZE]);

/* The first and last moment that the source holds. False if it holds nothing. */
bool source_extent(const struct selection *selection, struct time_span *extent);
