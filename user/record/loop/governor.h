/*
 * Enforces --max-cpu and --max-memory. It measures what each drain has cost, charges that to the
 * budget, and limits the caches. The loop passes the budget's rate on to the sources.
 */
#pragma once

#include "record/host/own_cost.h"
#include "record/loop/budget.h"
#include "record/sources/sources.h"

struct governor {
	struct objects *objects;
	const struct kernel_names *kernel;
	struct budget budget;
	struct cpu_cost last_cpu;
	uint64_t map_bytes;    /* of the BPF maps whose size is fixed */
	int64_t trimmed_at;    /* when free heap was last given back to the kernel */
	const char *rate_note; /* for the batch that BPF is filling now */
};

/*
 * Call it once all BPF programs are loaded, since their maps count as memory. Returns 0, or logs an
 * error and returns -ERANGE if --max-memory is too small to start with.
 */
int governor_init(struct governor *governor, struct objects *objects,
		  const struct kernel_names *kernel, const struct source_needs *needs);

/* Call it when sampling starts. The CPU time that was used before is not charged. */
void governor_start(struct governor *governor);

/*
 * Charges a drain, and sets its cost and budget notes. A new rate applies from the next drain on.
 */
void governor_account(struct governor *governor, struct batch *batch);

/* Call it after a batch is written. It gives back the memory that naming the batch has taken. */
void governor_tidy(struct governor *governor);
