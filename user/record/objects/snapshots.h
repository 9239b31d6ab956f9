/* Finishes the walks that BPF could not, since a file's unwind table was still being made. */
#pragma once

#include "base/dict.h"
#include "base/idmap.h"
#include "bpf/abi/sampler.h"

struct objects;

struct snapshots {
	struct idmap waiting; /* by the keys of their stacks */
	struct dict pages;    /* most of a thread's next stack is the same as its last */
};

void snapshots_take_page(struct objects *objects, const struct stack_page_event *event);
void snapshots_take(struct objects *objects, const struct snapshot_event *event);

/* Finishes those whose tables have come. Those of batches up to `due` wait no longer. */
void snapshots_finish(struct objects *objects, uint64_t due);

void snapshots_free(struct snapshots *snapshots);
