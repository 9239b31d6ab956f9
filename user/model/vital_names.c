#include "model/vital_names.h"

#include "base/text.h"

#define COUNT(name, scope, ...)                          \
	{                                                \
		name, VITAL_IS_COUNT, scope, __VA_ARGS__ \
	}
#define LEVEL(name, scope, ...)                          \
	{                                                \
		name, VITAL_IS_LEVEL, scope, __VA_ARGS__ \
	}
#define TEXT(name, scope, ...)                                     \
	{                                                          \
		name, VITAL_IS_TEXT, scope, UNIT_NONE, __VA_ARGS__ \
	}
#define TIME(name, scope, ...) COUNT(name, scope, UNIT_NANOSECONDS, __VA_ARGS__)

#define NO_CPUFREQ "no cpufreq driver, as in most virtual machines"
#define NO_THERMAL \
	"the CPUs report no thermal throttling; only Intel's do, outside virtual machines"
#define NO_EDAC "no EDAC driver; it needs ECC memory, outside virtual machines"

const struct vital_family vital_families[VITAL_COUNT] = {
	[VITAL_CPU_USR] = TIME("cpu.usr", OF_CPU),
	[VITAL_CPU_NICE] = TIME("cpu.nice", OF_CPU),
	[VITAL_CPU_SYS] = TIME("cpu.sys", OF_CPU),
	[VITAL_CPU_IOWAIT] = TIME("cpu.iowait", OF_CPU),
	[VITAL_CPU_IRQ] = TIME("cpu.irq", OF_CPU),
	[VITAL_CPU_SOFTIRQ] = TIME("cpu.softirq", OF_CPU),
	[VITAL_CPU_STEAL] = TIME("cpu.steal", OF_CPU),
	[VITAL_CPU_GUEST] = TIME("cpu.guest", OF_CPU),
	[VITAL_CPU_IDLE] = TIME("cpu.idle", OF_CPU),
	[VITAL_CPU_COUNTER] = COUNT("cpu.counter", OF_CPU),
	[VITAL_LOAD] = LEVEL("load.average", OF_HOST, UNIT_HUNDREDTHS),
	[VITAL_RUNNABLE] = LEVEL("load.runnable", OF_HOST),
	[VITAL_PRESSURE] =
		TIME("pressure", OF_HOST, "the kernel lacks PSI, or needs psi=1 at boot"),
	[VITAL_FREQUENCY] = LEVEL("frequency.current", OF_CPU, UNIT_MEGAHERTZ, NO_CPUFREQ),
	[VITAL_MAX_FREQUENCY] = LEVEL("frequency.maximum", OF_CPU, UNIT_MEGAHERTZ, NO_CPUFREQ),
	[VITAL_GOVERNOR] = TEXT("frequency.governor", OF_CPU, NO_CPUFREQ),
	[VITAL_IDLE_STATE] =
		TIME("idle.state", OF_CPU, "no cpuidle driver, as in most virtual machines"),
	[VITAL_THERMAL_THROTTLES] = COUNT("thermal.throttles", OF_CPU, UNIT_NONE, NO_THERMAL),
	[VITAL_THERMAL_TIME] = TIME("thermal.time", OF_CPU, NO_THERMAL),
	[VITAL_MACHINE_CHECKS] = COUNT("machine_checks", OF_CPU, UNIT_NONE,
				       "the kernel does not count them in /proc/interrupts"),
	[VITAL_EDAC_CORRECTED] = COUNT("edac.corrected", OF_HOST, UNIT_NONE, NO_EDAC),
	[VITAL_EDAC_UNCORRECTED] = COUNT("edac.uncorrected", OF_HOST, UNIT_NONE, NO_EDAC),
	[VITAL_MEMORY_FREE] = LEVEL("memory.free", OF_HOST, UNIT_BYTES),
	[VITAL_MEMORY_FREE_ORDER_4] = LEVEL("memory.free_order4", OF_HOST, UNIT_BYTES),
	[VITAL_MEMORY_FREE_ORDER_9] = LEVEL("memory.free_order9", OF_HOST, UNIT_BYTES),
	[VITAL_MEMORY_RECLAIM] = COUNT("memory.reclaim", OF_HOST),
	[VITAL_MEMORY_COMPACTION] = COUNT("memory.compaction", OF_HOST, UNIT_NONE,
					  "the kernel does not compact memory"),
	[VITAL_MEMORY_HUGE_PAGES] = COUNT("memory.huge_pages", OF_HOST, UNIT_NONE,
					  "the kernel lacks transparent huge pages"),

	[VITAL_CGROUP_USAGE] = TIME("cgroup.usage", OF_CGROUP),
	[VITAL_CGROUP_REQUEST] = LEVEL("cgroup.request", OF_CGROUP, UNIT_MILLICORES),
	[VITAL_CGROUP_LIMIT] = LEVEL("cgroup.limit", OF_CGROUP, UNIT_MILLICORES),
	[VITAL_CGROUP_PERIODS] = COUNT("cgroup.periods", OF_CGROUP),
	[VITAL_CGROUP_THROTTLED_PERIODS] = COUNT("cgroup.throttled_periods", OF_CGROUP),
	[VITAL_CGROUP_THROTTLED_TIME] = TIME("cgroup.throttled_time", OF_CGROUP),
	[VITAL_CGROUP_WORKING_SET] = LEVEL("cgroup.working_set", OF_CGROUP, UNIT_BYTES),

	[VITAL_ID_UNIT] = TEXT("id.unit", OF_CGROUP),
	[VITAL_ID_NAMESPACE] = TEXT("id.namespace", OF_CGROUP),
	[VITAL_ID_WORKLOAD] = TEXT("id.workload", OF_CGROUP),
	[VITAL_ID_POD] = TEXT("id.pod", OF_CGROUP),
	[VITAL_ID_POD_UID] = TEXT("id.pod_uid", OF_CGROUP),
	[VITAL_ID_CONTAINER] = TEXT("id.container", OF_CGROUP),
	[VITAL_ID_CONTAINER_ID] = TEXT("id.container_id", OF_CGROUP),
	[VITAL_ID_RUNTIME] = TEXT("id.runtime", OF_CGROUP),
	[VITAL_ID_VM] = TEXT("id.vm", OF_CGROUP),
	[VITAL_ID_VM_ID] = TEXT("id.vm_id", OF_CGROUP),

	[VITAL_PROCESS_USR] = TIME("process.usr", OF_PROCESS),
	[VITAL_PROCESS_SYS] = TIME("process.sys", OF_PROCESS),
	[VITAL_PROCESS_GUEST] = TIME("process.guest", OF_PROCESS),
	[VITAL_PROCESS_WAIT] = TIME("process.wait", OF_PROCESS),
	[VITAL_PROCESS_MIGRATIONS] = COUNT("process.migrations", OF_PROCESS),
	[VITAL_PROCESS_NAME] = TEXT("process.name", OF_PROCESS),
	[VITAL_PROCESS_RESIDENT] = LEVEL("process.resident", OF_PROCESS, UNIT_BYTES),
	[VITAL_THREAD_USR] = TIME("thread.usr", OF_THREAD),
	[VITAL_THREAD_SYS] = TIME("thread.sys", OF_THREAD),
	[VITAL_THREAD_GUEST] = TIME("thread.guest", OF_THREAD),
	[VITAL_THREAD_WAIT] = TIME("thread.wait", OF_THREAD),
	[VITAL_THREAD_MIGRATIONS] = COUNT("thread.migrations", OF_THREAD),
	[VITAL_THREAD_NAME] = TEXT("thread.name", OF_THREAD),

	[VITAL_UNKNOWN] = COUNT("", OF_HOST),
};

enum vital vital_find(const char *name)
{
	enum vital vital = 0;

	while (vital < VITAL_UNKNOWN && !streq(vital_families[vital].name, name))
		vital++;
	return vital;
}

const char *identity_field_name(enum identity_field field)
{
	return vital_families[VITAL_ID_UNIT + field].name + strlen("id.");
}
