/*
 * The thread that does all the recorder's work on the archive's disk: it appends segments, finishes
 * minutes and deletes old ones. A disk that is full or hangs therefore never holds up a drain.
 */
#pragma once

#include "record/options.h"
#include "store/archive/store.h"

/* Samples are counted only from the segments that were added with is_in_totals. */
struct write_totals {
	uint64_t stored;
	uint64_t cut;	 /* stored samples whose stack is incomplete */
	uint64_t bytes;	 /* of the files that were finished */
	bool is_failing; /* the last write failed, or the disk hangs */
};

struct write_queue;

/*
 * Starts the thread, with the caller's signal mask. The queue owns the store from now on, even
 * after an error. Returns 0, or logs an error and returns a negative errno.
 */
int write_queue_start(struct store *store, const struct write_settings *settings,
		      struct write_queue **started);

/*
 * Packs a segment and queues it, without waiting for the disk. It takes over *metadata and leaves
 * it empty. `cut` is how many of the samples have incomplete stacks. If the segment cannot be
 * queued or written, its samples are counted as lost in the next segment of the same event.
 */
void write_queue_add(struct write_queue *queue, struct metadata *metadata, struct profile *profile,
		     uint64_t cut, bool is_in_totals);

/* Lifts the buffer's limit, so that the recording's last segments are not dropped. */
void write_queue_expect_end(struct write_queue *queue);

/*
 * Writes what is queued, closes the store and frees the queue, which may be NULL. It waits only as
 * long as the disk makes progress.
 */
struct write_totals write_queue_finish(struct write_queue *queue);
