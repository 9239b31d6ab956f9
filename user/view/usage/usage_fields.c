#include "view/usage/usage_fields.h"

#define CPUS (1U << BY_HOST | 1U << BY_CPU)
#define TASKS (1U << BY_PROCESS | 1U << BY_THREAD)
#define CGROUPS (1U << BY_CGROUP | 1U << BY_CONTAINER | 1U << BY_POD | 1U << BY_VM)
#define KUBERNETES (1U << BY_CONTAINER | 1U << BY_POD)

#define NO_TIME "the kernel's account does not cover the selection, and no clock was sampled"
#define OF_SAMPLES "samples, which the selection picks among, tell only usr, sys and guest apart"
#define NOT_WATCHED \
	"the task ran too little or too briefly to be read, or only part of it is selected"
#define NO_RESIDENT "the process is a kernel thread, or ran too briefly to be read"
#define NO_BTF "the kernel has no BTF of its own, so its account of tasks cannot be read"
#define NO_WORKING_SET "the cgroup has no memory controller, or ended before it was read"

static const struct usage_field fields[] = {
	{ VITAL_CPU_USR, "usr", "%usr", STYLE_PERCENT, CPUS | TASKS, NO_TIME },
	{ VITAL_CPU_NICE, "nice", "%nice", STYLE_PERCENT, CPUS, OF_SAMPLES },
	{ VITAL_CPU_SYS, "sys", "%sys", STYLE_PERCENT, CPUS | TASKS, NO_TIME },
	{ VITAL_CPU_IOWAIT, "iowait", "%iowait", STYLE_PERCENT, CPUS, OF_SAMPLES },
	{ VITAL_CPU_IRQ, "irq", "%irq", STYLE_PERCENT, CPUS, OF_SAMPLES },
	{ VITAL_CPU_SOFTIRQ, "softirq", "%soft", STYLE_PERCENT, CPUS, OF_SAMPLES },
	{ VITAL_CPU_STEAL, "steal", "%steal", STYLE_PERCENT, CPUS, OF_SAMPLES },
	{ VITAL_CPU_GUEST, "guest", "%guest", STYLE_PERCENT, CPUS | TASKS, NO_TIME },
	{ VITAL_CPU_IDLE, "idle", "%idle", STYLE_PERCENT, CPUS, OF_SAMPLES },
	{ USAGE_WAIT_PERCENT, "wait", "%wait", STYLE_PERCENT, TASKS, NOT_WATCHED },
	{ USAGE_CPU_PERCENT, "cpu_percent", "%CPU", STYLE_PERCENT, CPUS | TASKS, NO_TIME },
	{ USAGE_MILLICORES, "millicores", "CPU", STYLE_MILLICORES, CGROUPS, NO_TIME },
	{ USAGE_CPU_SECONDS, "cpu_seconds", NULL, STYLE_SECONDS, CPUS | TASKS | CGROUPS, NO_TIME },
	{ USAGE_ESTIMATED_PERCENT, "estimated_percent", NULL, STYLE_PERCENT, CPUS | TASKS | CGROUPS,
	  NO_TIME },
	{ USAGE_MEMORY, "resident_bytes", "RSS", STYLE_MEBIBYTES, 1U << BY_PROCESS, NO_RESIDENT },
	{ USAGE_MEMORY_MAX, "max_resident_bytes", NULL, STYLE_MEBIBYTES, 1U << BY_PROCESS,
	  NO_RESIDENT },
	{ USAGE_MEMORY, "working_set_bytes", "Memory", STYLE_MEBIBYTES, CGROUPS, NO_WORKING_SET },
	{ USAGE_MEMORY_MAX, "max_working_set_bytes", NULL, STYLE_MEBIBYTES, CGROUPS,
	  NO_WORKING_SET },
	{ USAGE_MIGRATIONS, "migrations", "Migrations", STYLE_COUNT, TASKS, NOT_WATCHED },
	{ USAGE_REQUEST, "request_millicores", "Request", STYLE_MILLICORES,
	  KUBERNETES | 1U << BY_CGROUP },
	{ USAGE_LIMIT, "limit_millicores", "Limit", STYLE_MILLICORES, CGROUPS },
	{ USAGE_THROTTLED_PERCENT, "throttled_percent", "%throttled", STYLE_PERCENT, CGROUPS },
	{ USAGE_THROTTLED_SECONDS, "throttled_seconds", "Throttled", STYLE_SECONDS, CGROUPS },
};

static const struct usage_field wait_fields[] = {
	{ USAGE_RUNNING, "running_seconds", "Running", STYLE_SECONDS },
	{ USAGE_BLOCKED, "blocked_seconds", "Blocked", STYLE_SECONDS },
	{ USAGE_FIRST_WAIT + WAIT_QUEUED, "queued_seconds", "Queued", STYLE_SECONDS },
	{ USAGE_FIRST_WAIT + WAIT_THROTTLED, "throttled_seconds", "Throttled", STYLE_SECONDS },
	{ USAGE_FIRST_WAIT + WAIT_UNINTERRUPTIBLE, "uninterruptible_seconds", "Uninterruptible",
	  STYLE_SECONDS },
	{ USAGE_FIRST_WAIT + WAIT_ASLEEP, "asleep_seconds", "Asleep", STYLE_SECONDS },
	{ USAGE_FIRST_WAIT + WAIT_IDLE, "idle_seconds", "Idle", STYLE_SECONDS },
	{ USAGE_ALL_TIME, "seconds", "All", STYLE_SECONDS },
};

static usage_field_vec fields_of_waits(const struct usage_table *usage)
{
	bool is_wall = usage->time == TIME_WALL;
	usage_field_vec chosen = {};

	for (size_t i = 0; i < ARRAY_SIZE(wait_fields); i++) {
		int figure = wait_fields[i].figure;

		if (figure == USAGE_RUNNING
			    ? is_wall
			    : figure < USAGE_FIRST_WAIT + WAIT_IDLE || figure == USAGE_BLOCKED ||
				      is_wall || usage->with_idle)
			vec_push(&chosen, wait_fields[i]);
	}
	return chosen;
}

usage_field_vec usage_fields(const struct usage_table *usage)
{
	const json_t *facts = usage->periods.coverage.minutes.facts;
	bool lacks_task_vitals =
		1U << usage->by & TASKS && json_is_false(json_object_get(facts, BTF_FACT));
	usage_field_vec chosen = {};

	if (usage->time != TIME_CPU)
		return fields_of_waits(usage);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!(fields[i].groupings & 1U << usage->by))
			continue;
		vec_push(&chosen, fields[i]);
		if (lacks_task_vitals)
			vec_last(&chosen).why_absent = NO_BTF;
	}
	return chosen;
}

bool usage_row_is_within(const struct usage_table *usage, const struct usage_row *row, size_t limit)
{
	return !limit || (size_t)(row - usage->rows.at) < limit ||
	       (row - limit)->period != row->period;
}
