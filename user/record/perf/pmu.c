#include "record/perf/pmu.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

#include "base/io.h"
#include "record/host/host.h"

#define PMU_FOLDER "%s/sys/bus/event_source/devices"
#define PROBE_ROUNDS 100000
#define PROBE_PERIOD 100000000

struct perf_event_attr perf_attributes(const struct event *event)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = event->type,
		.config = event->config,
		.exclude_user = event->exclude_user,
		.exclude_kernel = event->exclude_kernel,
		.exclude_hv = event->exclude_user || event->exclude_kernel,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
}

static int open_as_given(const struct perf_event_attr *attributes, struct perf_target target)
{
	long fd = syscall(SYS_perf_event_open, attributes, target.pid, target.cpu, target.leader,
			  PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_open(struct perf_event_attr attributes, struct perf_target target)
{
	struct perf_event_attr on_pmu = attributes;

	if (!target.pmu || attributes.type == PERF_TYPE_SOFTWARE)
		return open_as_given(&attributes, target);
	if (attributes.type == PERF_TYPE_RAW)
		on_pmu.type = target.pmu;
	else
		on_pmu.config |= (uint64_t)target.pmu << PERF_PMU_TYPE_SHIFT;

	int fd = open_as_given(&on_pmu, target);

	/*
	 * Before Linux 6.6, arm64 refuses a PMU type in `config`, but finds the CPU's PMU itself.
	 */
	return fd < 0 && target.cpu >= 0 ? open_as_given(&attributes, target) : fd;
}

struct perf_reading perf_read(int fd)
{
	struct perf_reading reading;

	return read(fd, &reading, sizeof(reading)) == sizeof(reading) ? reading
								      : (struct perf_reading){};
}

/* A core PMU lists its CPUs in the file `cpus`. An uncore PMU has `cpumask` instead. */
u32_vec pmu_core_types(const char *root)
{
	autofree char *folder = must_asprintf(PMU_FOLDER, root);
	CLEANUP(name_vec_free) name_vec names = {};
	u32_vec types = {};
	size_t kinds = 0;

	list_directory(AT_FDCWD, folder, &names);
	vec_each(name, &names) {
		autofree char *list = read_text("%s/%s/cpus", folder, *name);
		autofree char *type = read_text("%s/%s/type", folder, *name);
		autovec u32_vec is_listed = cpu_list_parse(list);

		kinds += is_listed.len && type;
		for (size_t cpu = 0; cpu < is_listed.len && type; cpu++)
			if (is_listed.at[cpu])
				*vec_grow_to(&types, cpu) = strtoul(type, NULL, 10);
	}
	if (kinds < 2)
		vec_free(&types);
	return types;
}

static int open_for_self(struct perf_event_attr attributes)
{
	return perf_open(attributes, (struct perf_target){ .cpu = -1, .leader = -1 });
}

/* Some hypervisors offer a PMU whose counters open and stay at 0. */
static const char *why_no_pmu(void)
{
	struct event cycles = event_named("cycles");

	cycles.exclude_kernel = true;

	autoclose int fd = open_for_self(perf_attributes(&cycles));

	if (fd < 0)
		return fd == -EACCES || fd == -EPERM
			       ? NULL
			       : "the host has no PMU, as in most virtual machines";
	for (volatile int round = 0; round < PROBE_ROUNDS; round++)
		;

	struct perf_reading reading = perf_read(fd);

	return reading.running_ns && !reading.count ? "the host's PMU opens but never counts"
						    : NULL;
}

static const char *why_refused(int error)
{
	if (error == -EACCES || error == -EPERM)
		return "this user may not open it; use sudo";
	return error == -EBUSY ? "another program holds the PMU" : "this CPU lacks it";
}

const char *pmu_why_not_counted(const struct event *event)
{
	const char *no_pmu = event->class == CLASS_HARDWARE ? why_no_pmu() : NULL;
	autoclose int fd = open_for_self(perf_attributes(event));

	return no_pmu ?: fd < 0 ? why_refused(fd) : NULL;
}

const char *pmu_why_not_sampled(const struct event *event)
{
	struct perf_event_attr attributes = perf_attributes(event);
	const char *why = pmu_why_not_counted(event);

	if (why)
		return why;
	attributes.sample_period = PROBE_PERIOD;
	attributes.disabled = true;

	autoclose int plain = open_for_self(attributes);

	if (plain < 0)
		return "the PMU counts it, but cannot interrupt on it";
	if (!event->precision)
		return NULL;
	/* AMD's precise events open only for a whole CPU. */
	attributes.precise_ip = event->precision;

	autoclose int precise = perf_open(attributes, ALL_TASKS_ON(sched_getcpu()));

	return precise < 0 ? "this CPU cannot sample it that precisely; leave out a p" : NULL;
}
