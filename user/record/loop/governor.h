/* Measures what each drain has cost, and carries out what the budget then asks for. */
#pragma once

#include "record/host/own_cost.h"
#include "record/loop/budget.h"
#include "record/sources/sources.h"

struct governor {
	struct objects *objects;
	const struct kernel_names *kernel;
	struct budget budget;
	struct cpu_cost last_cpu;
	uint64_t map_bytes; /* of the maps whose size is fixed */
	int64_t trimmed_at;
	const char *rate_note; /* on the rate of the batch that BPF is filling */
};

/* Call it when BPF is loaded. A memory budget that is too small is logged, and is -ERANGE. */
int governor_init(struct governor *governor, struct objects *objects,
		  const struct kernel_names *kernel, const struct source_needs *needs);

/* Sampling starts now: what came before is not charged. */
void governor_start(struct governor *governor);

/* Gives the batch its cost and its notes. A new rate takes hold at the next drain. */
void governor_account(struct governor *governor, struct batch *batch);

/* Gives back what naming a batch has taken. */
void governor_tidy(struct governor *governor);
