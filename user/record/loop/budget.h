/* Holds the recorder to --max-cpu and --max-memory, by its rate and the room for its caches. */
#pragma once

#include "record/options.h"

#define MIN_BUDGET_RATE 5
/* With less, not even libc's unwind table would fit. */
#define MIN_CACHE_BYTES (UINT64_C(4) << 20)

/* Of one drain. */
struct spending {
	int64_t all_cpus_ns; /* the drain's length, times the number of CPUs */
	int64_t length_ns;
	uint64_t cpu_ns; /* in BPF and in the recorder */
	uint64_t helper_cpu_ns;
	uint64_t memory_bytes;
	uint64_t cache_bytes; /* the part of the memory that can be evicted */
};

struct budget {
	struct budget_limits limits;
	uint64_t wanted_rate, least_rate, cpu_rate, memory_rate;
	uint64_t cache_room;
	double helper_credit_ns;

	/* Since the rates were last set. */
	bool has_just_changed;
	unsigned drains;
	struct spending window;
};

void budget_init(struct budget *budget, struct budget_limits limits, uint64_t wanted_rate);
void budget_charge(struct budget *budget, const struct spending *spent);

static inline uint64_t budget_rate(const struct budget *budget)
{
	return MIN(budget->cpu_rate, budget->memory_rate);
}

/* Why the rate is below the wanted one, or NULL. */
const char *budget_note(const struct budget *budget);
