/* The samples of one drain, and their way from keys and offsets to names in the archive. */
#pragma once

#include "record/locks/tracer.h"
#include "record/loop/write_queue.h"
#include "record/objects/stack_namer.h"
#include "record/perf/cpu_events.h"
#include "record/vitals/monitor.h"

struct batch {
	uint64_t number;
	struct harvest harvest;
	struct lock_harvest locks;
	struct vitals vitals;
	cpu_readings_vec readings;
	struct time_span span; /* by the wall clock */
	int64_t drained_at;    /* by the monotonic clock */
	uint64_t busy_ns;
	uint64_t periods[MAX_EVENTS];
	struct own_cost cost;
	const char *notes[2]; /* on the rate and on memory, or NULL */
};

/* Most of a drain's addresses were in the drains before it, so their names last for a minute. */
struct minute_names {
	int64_t minute;
	struct profile profile;
	struct stack_namer namer;
};

struct batch_writer {
	struct objects *objects;
	const struct kernel_names *kernel;
	const struct sampling_plan *plan;
	struct identities *identities;
	struct write_queue *queue;
	struct metadata events[MAX_EVENTS], locks; /* what all the metadata of each share */
	struct minute_names names[MAX_EVENTS];
	uint64_t seen;
};

/* Marks what the batch refers to as used, and asks the helper for what its names need. */
void batch_prepare(const struct batch_writer *writer, struct batch *batch, struct monitor *monitor);

/* Queues one segment for each event and each minute that the batch touches. */
void batch_write(struct batch_writer *writer, const struct batch *batch);

void batch_writer_free(struct batch_writer *writer);
void batch_free(struct batch *batch);
