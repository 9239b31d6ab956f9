/*
 * Finishes the walks that BPF could not, since a file's unwind table was still being made. BPF
 * sends a snapshot of the registers and the stack's memory, which waits here for the table.
 */
#pragma once

#include "base/dict.h"
#include "base/idmap.h"
#include "record/objects/objects.h"

struct snapshots {
	struct objects *objects;
	struct idmap waiting; /* by the keys of their stacks */
	struct dict pages;    /* most of a thread's next stack is the same as its last */
};

/* From here on BPF sends snapshots, for as long as there is room for them. */
void snapshots_init(struct snapshots *snapshots, struct objects *objects);
void snapshots_free(struct snapshots *snapshots);

void snapshots_take_page(struct snapshots *snapshots, const struct stack_page_event *event);
void snapshots_take(struct snapshots *snapshots, const struct snapshot_event *event);

/* Finishes those whose tables have come. Those of batches up to `due` wait no longer. */
void snapshots_finish(struct snapshots *snapshots, uint64_t due);
