/*
 * Readings fall on whole multiples of their interval by the wall clock, as slices
 * do, so that a reader can set the two side by side.
 */
#include "record/vitals/monitor.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/vitals/gauges.h"
#include "record/vitals/task_watch.h"

/* A reading that is at most this late counts as made on time. */
#define PUNCTUALITY (30 * MILLISECOND)
/* A group waits this many times the CPU time of its last reading, but not past a minute's end. */
#define REST_FACTOR 100

/* Where a container is given the host's own copies of the files that its runtime masks. */
#define HOST_MOUNTS "/host"

static const struct {
	gauge *read;
	const char *masked; /* the path, if container runtimes hide what it reads */
} gauges[] = {
	{ gauge_cpu_time },
	{ gauge_load },
	{ gauge_machine_checks, "/proc/interrupts" },
	{ gauge_memory },
	{ gauge_frequency },
	{ gauge_idle_states },
	{ gauge_thermal, "/sys/devices/system/cpu" },
	{ gauge_edac },
};

/* The groups of vitals that are read together. Each gauge is one, under its number in the table. */
enum group_number {
	GROUP_CPU_TIME, /* the first gauge */
	GROUP_TASKS = ARRAY_SIZE(gauges),
	GROUP_CGROUPS,
	GROUP_NEW_CGROUPS,
	GROUP_COUNT,
};

struct schedule {
	int64_t interval;
	int64_t read_at, due_at;
};

struct monitor {
	struct vitals gathered;
	struct schedule schedules[GROUP_COUNT];
	struct meter meters[ARRAY_SIZE(gauges)];
	struct task_watch tasks;
	struct cgroup_watch cgroups;
};

static int64_t next_multiple(int64_t after, int64_t interval, int64_t wall_offset)
{
	return after + interval - (after + wall_offset) % interval;
}

static void read_group(struct monitor *monitor, enum group_number number, struct reading_time time)
{
	struct schedule *schedule = &monitor->schedules[number];
	int64_t cpu_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct time_span span = { (schedule->read_at ?: time.at) + time.wall_offset,
				  time.at + time.wall_offset };
	bool starts_minute = !schedule->read_at || span.start / MINUTE != span.end / MINUTE;

	if (number < ARRAY_SIZE(gauges))
		meter_read(&monitor->meters[number], gauges[number].read, span);
	else if (number == GROUP_TASKS)
		task_watch_read(&monitor->tasks, span);
	else if (number == GROUP_CGROUPS)
		cgroup_watch_read(&monitor->cgroups, starts_minute ? ROUND_SEARCH : ROUND_ALL,
				  time);
	else
		cgroup_watch_read(&monitor->cgroups, ROUND_NEW, time);
	if (number == GROUP_TASKS && starts_minute)
		task_watch_end_minute(&monitor->tasks);

	int64_t rest = (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * REST_FACTOR;

	schedule->read_at = time.at;
	schedule->due_at = MIN(next_multiple(time.at + (rest > schedule->interval ? rest : 0),
					     schedule->interval, time.wall_offset),
			       next_multiple(time.at, MINUTE, time.wall_offset));
}

/* A copy counts only if it is the kernel's, and no plain file that happens to lie there. */
static const char *root_for(const char *masked)
{
	autofree char *copy = masked ? must_asprintf(HOST_MOUNTS "%s", masked) : NULL;
	struct statfs status;
	bool is_mounted = copy && !statfs(copy, &status) &&
			  (status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC);

	return is_mounted ? HOST_MOUNTS : "";
}

struct monitor *monitor_start(const struct monitor_settings *settings, int64_t wall_offset)
{
	const struct record_options *options = settings->options;
	struct monitor *monitor = must_calloc(1, sizeof(*monitor));
	int64_t unit = MAX(options->slice, SECOND);
	int error = task_watch_start(&monitor->tasks, settings->list_tasks, &monitor->gathered);

	/* The program is left out on a kernel without BTF, and the host's checks have said so. */
	if (error && settings->list_tasks >= 0)
		log_warning("cannot list tasks, so processes get no vitals: %s", strerror(-error));
	monitor->cgroups = (struct cgroup_watch){ settings->identities, &monitor->gathered,
						  .search_from = settings->cgroup_root };
	cgroup_watch_start(&monitor->cgroups);
	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++)
		monitor->meters[i] =
			(struct meter){ root_for(gauges[i].masked), &monitor->gathered };
	for (enum group_number number = 0; number < GROUP_COUNT; number++) {
		monitor->schedules[number].interval =
			number == GROUP_CPU_TIME ? SECOND
			: number == GROUP_NEW_CGROUPS
				? unit
				: (options->vitals_interval + unit - 1) / unit * unit;
		read_group(monitor, number, (struct reading_time){ monotonic_now(), wall_offset });
	}
	return monitor;
}

void monitor_stop(struct monitor *monitor)
{
	if (!monitor)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(gauges); i++)
		meter_free(&monitor->meters[i]);
	task_watch_free(&monitor->tasks);
	cgroup_watch_free(&monitor->cgroups);
	vitals_free(&monitor->gathered);
	free(monitor);
}

int64_t monitor_deadline(const struct monitor *monitor)
{
	int64_t deadline = INT64_MAX;

	for (size_t i = 0; i < GROUP_COUNT; i++)
		deadline = MIN(deadline, monitor->schedules[i].due_at);
	return deadline;
}

void monitor_poll(struct monitor *monitor, struct reading_time now, bool is_last)
{
	for (enum group_number number = 0; number < GROUP_COUNT; number++) {
		int64_t due_at = monitor->schedules[number].due_at;
		bool is_on_time = now.at >= due_at && monotonic_now() - due_at <= PUNCTUALITY;

		if (now.at >= due_at || is_last)
			read_group(monitor, number,
				   (struct reading_time){ is_on_time && !is_last ? due_at
										 : monotonic_now(),
							  now.wall_offset });
	}
}

void monitor_meet_cgroup(struct monitor *monitor, const char *path)
{
	if (!*path)
		return;
	identities_want(monitor->cgroups.identities, path);
	cgroup_watch_meet(&monitor->cgroups, path);
}

void monitor_note_sample(struct monitor *monitor, uint32_t pid)
{
	task_watch_note_sample(&monitor->tasks, pid);
}

struct vitals monitor_take(struct monitor *monitor)
{
	struct vitals taken = monitor->gathered;

	monitor->gathered = (struct vitals){};
	return taken;
}
