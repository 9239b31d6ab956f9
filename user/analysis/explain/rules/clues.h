/*
 * A clue is a vital that a finding shows as supporting evidence, such as
 * "cpu.sys: 3.1 cores, against 0.2". The clues here are those that several rules can use. A rule
 * that needs another one defines it in its own file.
 */
#pragma once

#include "base/mem.h"
#include "model/vital_names.h"

/* Chooses some series of one vital, such as { VITAL_PRESSURE, "memory/some" }. */
struct vital_choice {
	enum vital vital;
	const char *subjects; /* A name list (see model/names/name_list.h). NULL chooses nothing. */
};

struct clue {
	const char *name;
	struct vital_choice vital;
	const char *unit;
	const char *if_higher; /* A sentence to add if the vital rose clearly, or NULL. */
};

/* Returns whether the series of that vital and subject is among the chosen ones. */
bool vital_choice_has(struct vital_choice choice, enum vital vital, const char *subject);

/* Returns the divisor that turns a vital's nanoseconds into seconds, and its bytes into MiB. */
double vital_scale(enum vital vital);

extern const struct clue clue_cpu_usr;
extern const struct clue clue_cpu_sys;
extern const struct clue clue_cpu_irq;
extern const struct clue clue_cpu_softirq;
extern const struct clue clue_cpu_guest;
extern const struct clue clue_cpu_steal;
extern const struct clue clue_cpu_pressure;
extern const struct clue clue_page_faults;
extern const struct clue clue_context_switches;
extern const struct clue clue_cache_misses;
extern const struct clue clue_free;
extern const struct clue clue_free_in_huge_blocks;
extern const struct clue clue_memory_pressure;
extern const struct clue clue_compaction_stalls;
extern const struct clue clue_direct_reclaim;
extern const struct clue clue_background_reclaim;
extern const struct clue clue_swapped_out;
extern const struct clue clue_major_faults;
extern const struct clue clue_huge_faults;
extern const struct clue clue_huge_fallbacks;
extern const struct clue clue_memory_errors;
extern const struct clue clue_io_pressure;
