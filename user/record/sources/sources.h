/*
 * The sources that one recording uses, as one thing. Each call here makes the call of the same
 * name in record/sources/core/sample_source.h on every source, in the order of the table. Those
 * that return an int stop at the first error, which the source has logged.
 */
#pragma once

#include "record/sources/core/sample_source.h"

struct open_source {
	const struct sample_source *type;
	void *self;
	size_t first_event, event_count; /* its share of the events below */
};

/* All zeroes is a set with no source. */
struct sources {
	VEC(struct open_source) open;
	source_event_vec events; /* the first is the recording's primary event */
	struct sampler *sampler;
};

/* Everything that one drain gathered. */
struct batch {
	struct drain drain;
	VEC(struct source_batch) of_sources; /* in the order of the open sources */
	/* When the helper was asked for its names, on the monotonic clock. The loop sets it. */
	int64_t prepared_at;
};

static inline struct source_batch *sources_batch_of(const struct sources *sources,
						    const struct open_source *source,
						    const struct batch *batch)
{
	return &batch->of_sources.at[source - sources->open.at];
}

/* Opens the sources that the options ask for. Call sources_close() even after an error. */
int sources_open(struct sources *sources, const struct record_options *options,
		 struct source_needs *needs);
void sources_close(struct sources *sources);

int sources_load(struct sources *sources, const struct source_context *context);
int sources_start(struct sources *sources);

/* Fills in sources->events. */
void sources_describe(struct sources *sources, struct buf *announcement);

/* Returns the earliest time at which a source wants the next call. */
int64_t sources_poll(struct sources *sources);

/* Returns whether a source claimed the record. */
bool sources_handle_event(struct sources *sources, const struct event_header *event);

/*
 * Starts a batch, whose drain the caller has filled in as far as max_rate. The caller frees it with
 * sources_free_batch().
 */
void sources_end_span(struct sources *sources, struct batch *batch);

/* Has every source switch buffers, waits once for running BPF programs, and has each collect. */
void sources_drain(struct sources *sources, struct batch *batch);

void sources_complete(struct sources *sources, struct batch *batch);
void sources_free_batch(const struct sources *sources, struct batch *batch);
