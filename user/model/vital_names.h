/*
 * The vitals that this release knows. A vital is a figure that the recorder reads beside the
 * samples, such as a CPU's steal time or a cgroup's throttling. docs/vitals.md describes each.
 */
#pragma once

enum vital_kind {
	VITAL_IS_COUNT, /* an amount that accrued during the point's span */
	VITAL_IS_LEVEL, /* a gauge, as it was read at the end of the span */
	VITAL_IS_TEXT,
	VITAL_KIND_COUNT,
};

/* What a vital is measured for, and so what the subject of its series looks like. */
enum vital_scope {
	OF_HOST,    /* nothing, or a part such as a NUMA node */
	OF_CPU,	    /* "3", or "3/DETAIL" */
	OF_CGROUP,  /* its path */
	OF_PROCESS, /* "PID" */
	OF_THREAD,  /* "PID/TID" */
};

enum vital_unit {
	UNIT_NONE,
	UNIT_NANOSECONDS,
	UNIT_BYTES,
	UNIT_MEGAHERTZ,
	UNIT_MILLICORES,
	UNIT_HUNDREDTHS,
};

enum vital {
	VITAL_CPU_USR,
	VITAL_CPU_NICE,
	VITAL_CPU_SYS,
	VITAL_CPU_IOWAIT,
	VITAL_CPU_IRQ,
	VITAL_CPU_SOFTIRQ,
	VITAL_CPU_STEAL,
	VITAL_CPU_GUEST,
	VITAL_CPU_IDLE,
	VITAL_CPU_COUNTER,
	VITAL_LOAD,
	VITAL_RUNNABLE,
	VITAL_PRESSURE,
	VITAL_FREQUENCY,
	VITAL_MAX_FREQUENCY,
	VITAL_GOVERNOR,
	VITAL_IDLE_STATE,
	VITAL_THERMAL_THROTTLES,
	VITAL_THERMAL_TIME,
	VITAL_MACHINE_CHECKS,
	VITAL_EDAC_CORRECTED,
	VITAL_EDAC_UNCORRECTED,
	VITAL_MEMORY_FREE,
	VITAL_MEMORY_FREE_ORDER_4,
	VITAL_MEMORY_FREE_ORDER_9,
	VITAL_MEMORY_RECLAIM,
	VITAL_MEMORY_COMPACTION,
	VITAL_MEMORY_HUGE_PAGES,

	VITAL_CGROUP_USAGE,
	VITAL_CGROUP_REQUEST,
	VITAL_CGROUP_LIMIT,
	VITAL_CGROUP_PERIODS,
	VITAL_CGROUP_THROTTLED_PERIODS,
	VITAL_CGROUP_THROTTLED_TIME,
	VITAL_CGROUP_WORKING_SET,

	/* These are in the order of enum identity_field. */
	VITAL_ID_UNIT,
	VITAL_ID_NAMESPACE,
	VITAL_ID_WORKLOAD,
	VITAL_ID_POD,
	VITAL_ID_POD_UID,
	VITAL_ID_CONTAINER,
	VITAL_ID_CONTAINER_ID,
	VITAL_ID_RUNTIME,
	VITAL_ID_VM,
	VITAL_ID_VM_ID,

	/*
	 * The vitals of a process, and those of a thread, start in the order of enum task_figure.
	 */
	VITAL_PROCESS_USR,
	VITAL_PROCESS_SYS,
	VITAL_PROCESS_GUEST,
	VITAL_PROCESS_WAIT,
	VITAL_PROCESS_MIGRATIONS,
	VITAL_PROCESS_NAME,
	VITAL_PROCESS_RESIDENT,
	VITAL_THREAD_USR,
	VITAL_THREAD_SYS,
	VITAL_THREAD_GUEST,
	VITAL_THREAD_WAIT,
	VITAL_THREAD_MIGRATIONS,
	VITAL_THREAD_NAME,

	VITAL_UNKNOWN, /* one that only a later release knows */
	VITAL_COUNT,
};

#define CPU_STATE_COUNT (VITAL_CPU_IDLE + 1)

/* The names that a cgroup's owner can have. */
enum identity_field {
	ID_UNIT,
	ID_NAMESPACE,
	ID_WORKLOAD,
	ID_POD,
	ID_POD_UID,
	ID_CONTAINER,
	ID_CONTAINER_ID,
	ID_RUNTIME,
	ID_VM,
	ID_VM_ID,
	ID_FIELD_COUNT,
};

enum task_figure {
	TASK_USR,
	TASK_SYS,
	TASK_GUEST,
	TASK_WAIT,
	TASK_MIGRATIONS,
	TASK_FIGURE_COUNT,
};

struct vital_family {
	const char *name;
	enum vital_kind kind;
	enum vital_scope scope;
	enum vital_unit unit;
	const char *why_absent; /* why a host may lack it, or NULL */
};

extern const struct vital_family vital_families[VITAL_COUNT];

/* Returns the vital with that stored name, such as "cpu.steal", or VITAL_UNKNOWN. */
enum vital vital_find(const char *name);

/* Returns the field's name, such as "pod" or "container_id". */
const char *identity_field_name(enum identity_field field);
