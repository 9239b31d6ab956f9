/*
 * The arithmetic behind --max-cpu and --max-memory. From what each drain has cost, it works out the
 * sample rate and the room for caches that keep within the limits. The governor does the measuring.
 */
#pragma once

#include "record/options.h"

/* The budget never lowers the rate below this, in Hz. */
#define MIN_BUDGET_RATE 5
/* With less room for caches, not even libc's unwind table would fit. */
#define MIN_CACHE_BYTES (UINT64_C(4) << 20)

/* What the recorder used between two drains. */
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
	uint64_t wanted_rate, least_rate;
	uint64_t cpu_rate, memory_rate; /* the rate that each limit allows */
	uint64_t cache_room;		/* in bytes */
	double helper_credit_ns;	/* CPU time that the helper may still use without charge */

	/* The drains since the rates were last set, and the sum of their spending. */
	bool has_just_changed;
	unsigned drains;
	struct spending window;
};

/* Starts at the wanted rate, with no limit on the caches. */
void budget_init(struct budget *budget, struct budget_limits limits, uint64_t wanted_rate);

/* Call it at each drain. It updates the room for caches, and every few drains the rate. */
void budget_charge(struct budget *budget, const struct spending *spent);

/* Returns the rate that both limits allow, in Hz. */
static inline uint64_t budget_rate(const struct budget *budget)
{
	return MIN(budget->cpu_rate, budget->memory_rate);
}

/* Returns a note on why the rate is below the wanted one, or NULL if it is not. */
const char *budget_note(const struct budget *budget);
