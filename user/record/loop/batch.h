/*
 * Turns a batch, which is what one drain took out of the kernel, into segments of the archive.
 * A sample comes as keys and offsets, and gets its names here.
 */
#pragma once

#include "record/loop/write_queue.h"
#include "record/sources/sources.h"
#include "record/vitals/monitor.h"

/* Most of a drain's addresses were in the drains before it, so their names last for a minute. */
struct minute_names {
	int64_t minute;
	struct profile profile;
	struct stack_namer namer;
};

struct batch_writer {
	struct objects *objects;
	const struct kernel_names *kernel;
	const struct sources *sources;
	struct identities *identities;
	struct write_queue *queue;
	struct minute_names
		*names; /* one for each of the sources' events, from the first write on */
	uint64_t seen; /* the samples of the sources that count in the totals, lost ones included */
};

/*
 * Call it right after a drain. It keeps the stacks and objects of the batch's samples from being
 * evicted, asks the helper for the indexes that will name them, and moves the vitals that the
 * monitor has gathered into the batch.
 */
void batch_prepare(const struct batch_writer *writer, struct batch *batch, struct monitor *monitor);

/* Names the samples, and queues one segment for each event and each minute that they touch. */
void batch_write(struct batch_writer *writer, const struct batch *batch);

/* Frees the names that it has kept, but not the queue. */
void batch_writer_free(struct batch_writer *writer);
