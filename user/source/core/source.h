/*
 * One way to read samples, whether they are in archives on disk or in ClickHouse. The caller
 * describes what it needs in a source_reader, and is called back with one file at a time. Where its
 * aggregation allows, a "file" is the sum of many real ones. Where the minutes have been thinned,
 * it may be a coarser sum than was asked for, and its metadata then has a `grain_ns`.
 *
 * A file that cannot be read is only listed in the outcome, since the others still make an answer.
 * If no right answer is possible, because ClickHouse fails or two bundles overlap, a call logs why
 * and returns SOURCE_FAILED. So does every analysis that is built on these calls. Its result must
 * then be freed as usual, but never shown.
 */
#pragma once

#include <errno.h>

#include "base/io.h"
#include "model/selection.h"
#include "source/core/aggregation.h"
#include "store/format/segment.h"

#define SOURCE_FAILED (-ECANCELED)

struct source_reader {
	/* Holds each file's rows and vitals during on_file(). Stacks keep their numbers. */
	struct profile *profile;
	unsigned sections; /* which of them to load: a set of enum segment_section */
	/* Says whether to load a file. It may run on any thread, so it must change nothing. */
	bool (*wants_file)(const void *context, const struct metadata *metadata);
	/* Runs on the caller's thread, once for each file that was loaded. */
	void (*on_file)(void *context, const struct metadata *metadata);
	void (*show_progress)(size_t done, size_t total); /* may be NULL */
	void *context;
	/* Runs for each file that is in the selection but is not wanted. It may be NULL. */
	void (*on_skipped_file)(void *context, const struct metadata *metadata);
	struct aggregation aggregation;
};

/* How an answer suffered because minutes have been thinned. A span without length means not at all.
 */
struct thinning_effects {
	struct time_span asked; /* before the time was widened */
	struct time_span
		coarse; /* it is in sums of up to `grain`, which is longer than was asked for */
	int64_t grain;
	struct time_span without_detail; /* it lacks the sites or the PIDs that were asked for */
	struct time_span left_out;
};

/* What a read found besides samples. Start with all zeroes. */
struct source_outcome {
	size_t files_read;
	name_vec problems; /* a sentence for each file or folder that could not be read */
	struct thinning_effects thinning;
	struct dict hosts;	/* the hosts of the files that were loaded */
	VEC(int64_t) host_ends; /* for each of those hosts, when its last recording ends */
};

/* Notes that the host has a recording up to the time `end`. */
void source_outcome_add_host(struct source_outcome *outcome, const char *host, int64_t end);

void source_outcome_free(struct source_outcome *outcome);

/*
 * Reads the files that match the selection's time, hosts and labels. The reader must still apply
 * the selection's other filters to each row. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int source_read(const struct selection *selection, const struct source_reader *reader,
			   struct source_outcome *outcome);

/*
 * Returns the selection's time, widened where an end of it would cut through the sums that are left
 * of thinned minutes. Of the reader, only the sections and the aggregation matter.
 */
struct time_span source_widen(const struct selection *selection,
			      const struct source_reader *reader);

/* Widens the selection's time in that way, notes that in the outcome, and calls source_read(). */
MUST_CHECK int source_read_widened(struct selection *selection, const struct source_reader *reader,
				   struct source_outcome *outcome);

/* What a read would load. Only the minutes of a recording's first event count. */
struct source_effort {
	size_t sums, minutes;
	uint64_t bytes; /* of the minutes */
};

/* Opens no minute. Returns false if the source cannot tell. It takes a reader as source_widen()
 * does. */
bool source_estimate(const struct selection *selection, const struct source_reader *reader,
		     struct source_effort *effort);

/*
 * Finds the metadata of the newest recording of the selection's event, within its time. If there
 * is none, `newest->slice_ns` is 0. Returns 0 or SOURCE_FAILED. Free `newest` either way.
 */
MUST_CHECK int source_find_newest(const struct selection *selection, struct metadata *newest);

/* Finds out whether a recorder seems to be adding to the source. Returns 0 or SOURCE_FAILED. */
MUST_CHECK int source_is_growing(const struct selection *selection, bool *is_growing);

/* Returns for how long a time that already has samples may still get more, from a late host. */
int64_t source_lateness(const struct selection *selection);

/*
 * Finds the first and last moment of the files that touch the time `near`, damaged files included.
 * If there are none, the extent has a length of 0. Returns 0 or SOURCE_FAILED.
 */
MUST_CHECK int source_extent(const struct selection *selection, struct time_span near,
			     struct time_span *extent);
