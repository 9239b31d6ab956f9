#include "analysis/explain/rules/clues.h"

#include "base/clock.h"
#include "model/names/name_list.h"

const struct clue clue_cpu_usr = { "cpu.usr", { VITAL_CPU_USR, "*" }, "cores" };
const struct clue clue_cpu_sys = { "cpu.sys", { VITAL_CPU_SYS, "*" }, "cores" };
const struct clue clue_cpu_irq = { "cpu.irq", { VITAL_CPU_IRQ, "*" }, "cores" };
const struct clue clue_cpu_softirq = { "cpu.softirq", { VITAL_CPU_SOFTIRQ, "*" }, "cores" };
const struct clue clue_cpu_guest = { "cpu.guest", { VITAL_CPU_GUEST, "*" }, "cores" };
const struct clue clue_cpu_steal = {
	"cpu.steal",
	{ VITAL_CPU_STEAL, "*" },
	"cores",
	"Steal rose too, so the hypervisor may have stopped the lock's holder.",
};
const struct clue clue_cpu_pressure = {
	"cpu-pressure",
	{ VITAL_PRESSURE, "cpu/some" },
	"of the time",
};
const struct clue clue_page_faults = {
	"page-faults",
	{ VITAL_CPU_COUNTER, "*/page-faults" },
	"a second",
};
const struct clue clue_context_switches = {
	"context-switches",
	{ VITAL_CPU_COUNTER, "*/context-switches" },
	"a second",
};
const struct clue clue_cache_misses = {
	"cache-misses",
	{ VITAL_CPU_COUNTER, "*/cache-misses" },
	"a second",
};
const struct clue clue_free = { "free", { VITAL_MEMORY_FREE, "*" }, "MiB" };
const struct clue clue_free_in_huge_blocks = {
	"free-in-huge-blocks",
	{ VITAL_MEMORY_FREE_ORDER_9, "*" },
	"MiB",
};
const struct clue clue_memory_pressure = {
	"memory-pressure",
	{ VITAL_PRESSURE, "memory/some" },
	"of the time",
};
const struct clue clue_compaction_stalls = {
	"compaction-stalls",
	{ VITAL_MEMORY_COMPACTION, "compact_stall" },
	"a second",
	"Threads stalled in compaction, so free memory was low or fragmented.",
};
const struct clue clue_direct_reclaim = {
	"direct-reclaim",
	{ VITAL_MEMORY_RECLAIM, "allocstall" },
	"stalls a second",
	"Threads had to reclaim memory themselves, so little was free.",
};
const struct clue clue_background_reclaim = {
	"background-reclaim",
	{ VITAL_MEMORY_RECLAIM, "pgscan_kswapd" },
	"pages a second",
};
const struct clue clue_swapped_out = {
	"swapped-out",
	{ VITAL_MEMORY_RECLAIM, "pswpout" },
	"pages a second",
};
const struct clue clue_major_faults = {
	"major-faults",
	{ VITAL_MEMORY_RECLAIM, "pgmajfault" },
	"a second",
	"Some of the faults read from a file or from swap.",
};
const struct clue clue_huge_faults = {
	"huge-faults",
	{ VITAL_MEMORY_HUGE_PAGES, "thp_fault_alloc" },
	"a second",
};
const struct clue clue_huge_fallbacks = {
	"huge-fallbacks",
	{ VITAL_MEMORY_HUGE_PAGES, "thp_fault_fallback" },
	"a second",
	"Some faults got no huge page, and fell back to small ones.",
};
const struct clue clue_memory_errors = {
	"memory-errors",
	{ VITAL_EDAC_CORRECTED, "*" },
	"a second",
};

bool vital_choice_has(struct vital_choice choice, enum vital vital, const char *subject)
{
	return choice.vital == vital && name_list_has(choice.subjects, subject);
}

double vital_scale(enum vital vital)
{
	enum vital_unit unit = vital_families[vital].unit;

	return unit == UNIT_NANOSECONDS ? (double)SECOND : unit == UNIT_BYTES ? 1 << 20 : 1;
}
const struct clue clue_io_pressure = {
	"io-pressure",
	{ VITAL_PRESSURE, "io/some" },
	"of the time",
};
