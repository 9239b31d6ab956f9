#include "analysis/explain/rules.h"
#include "base/clock.h"
#include "model/name_list.h"

const struct clue clues[] = {
	{ "cpu.usr", { VITAL_CPU_USR, "*" }, "cores" },
	{ "cpu.sys", { VITAL_CPU_SYS, "*" }, "cores" },
	{ "cpu.irq", { VITAL_CPU_IRQ, "*" }, "cores" },
	{ "cpu.softirq", { VITAL_CPU_SOFTIRQ, "*" }, "cores" },
	{ "cpu.guest", { VITAL_CPU_GUEST, "*" }, "cores" },
	{ "cpu.steal",
	  { VITAL_CPU_STEAL, "*" },
	  "cores",
	  "Steal rose too, so the hypervisor may have stopped the lock's holder." },
	{ "cpu-pressure", { VITAL_PRESSURE, "cpu/some" }, "of the time" },
	{ "page-faults", { VITAL_CPU_COUNTER, "*/page-faults" }, "a second" },
	{ "context-switches", { VITAL_CPU_COUNTER, "*/context-switches" }, "a second" },
	{ "cache-misses", { VITAL_CPU_COUNTER, "*/cache-misses" }, "a second" },
	{ "free", { VITAL_MEMORY_FREE, "*" }, "MiB" },
	{ "free-in-huge-blocks", { VITAL_MEMORY_FREE_ORDER_9, "*" }, "MiB" },
	{ "memory-pressure", { VITAL_PRESSURE, "memory/some" }, "of the time" },
	{ "compaction-stalls",
	  { VITAL_MEMORY_COMPACTION, "compact_stall" },
	  "a second",
	  "Threads stalled in compaction, so free memory was low or fragmented." },
	{ "direct-reclaim",
	  { VITAL_MEMORY_RECLAIM, "allocstall" },
	  "stalls a second",
	  "Threads had to reclaim memory themselves, so little was free." },
	{ "background-reclaim", { VITAL_MEMORY_RECLAIM, "pgscan_kswapd" }, "pages a second" },
	{ "swapped-out", { VITAL_MEMORY_RECLAIM, "pswpout" }, "pages a second" },
	{ "major-faults",
	  { VITAL_MEMORY_RECLAIM, "pgmajfault" },
	  "a second",
	  "Some of the faults read from a file or from swap." },
	{ "huge-faults", { VITAL_MEMORY_HUGE_PAGES, "thp_fault_alloc" }, "a second" },
	{ "huge-fallbacks",
	  { VITAL_MEMORY_HUGE_PAGES, "thp_fault_fallback" },
	  "a second",
	  "Some faults got no huge page, and fell back to small ones." },
	{ "memory-errors", { VITAL_EDAC_CORRECTED, "*" }, "a second" },
};

const size_t clue_count = ARRAY_SIZE(clues);

bool vital_choice_has(struct vital_choice choice, enum vital vital, const char *subject)
{
	return choice.vital == vital && name_list_has(choice.subjects, subject);
}

double vital_scale(enum vital vital)
{
	enum vital_unit unit = vital_families[vital].unit;

	return unit == UNIT_NANOSECONDS ? (double)SECOND : unit == UNIT_BYTES ? 1 << 20 : 1;
}
