/*
 * The thread that touches the archive's disk, so that a disk which is full or
 * hangs never holds up a drain. It appends, finishes minutes and deletes old ones.
 */
#pragma once

#include "record/options.h"
#include "store/archive/store.h"

/* Counts are of samples, and leave out lock waits. */
struct write_totals {
	uint64_t stored, cut, bytes;
	bool is_failing;
};

struct write_queue;

/* Takes the store. The thread has the caller's signal mask. Logs its errors. */
int write_queue_start(struct store *store, const struct write_settings *settings,
		      struct write_queue **started);

/*
 * Takes the metadata, of whose samples `cut` have incomplete stacks. What cannot be
 * written is counted as lost in the next segment of its event.
 */
void write_queue_add(struct write_queue *queue, struct metadata *metadata, struct profile *profile,
		     uint64_t cut, bool is_in_totals);

/* The segments from here on are the last, so they may pass the buffer's limit. */
void write_queue_expect_end(struct write_queue *queue);

/* Waits for the disk as long as it makes progress. */
struct write_totals write_queue_finish(struct write_queue *queue);
