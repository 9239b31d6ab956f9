#include "record/vitals/cgroup_files.h"

#include <sys/stat.h>

#include "record/vitals/meter.h"

#define MICROSECOND 1000
#define MILLICORES_PER_CPU 1000
#define SHARES_PER_CPU 1024
#define MIN_SHARES 2
#define MAX_SHARES 262144
#define MAX_WEIGHT 10000

/* A controller that is not mounted gets a folder that cannot exist. */
static char *folder_of(const struct cgroup_controller *controller, const char *path)
{
	return must_asprintf("%s%s", *controller->mount ? controller->mount : "/dev/null", path);
}

bool cgroup_read_counts(const struct cgroup_controllers *controllers, const char *path,
			struct cgroup_counts *counts)
{
	autofree char *usage = folder_of(&controllers->usage, path);
	autofree char *cpu = folder_of(&controllers->cpu, path);
	struct stat status;

	bool has_usage = !stat(usage, &status);

	if (!has_usage && stat(cpu, &status))
		return false;

	autofree char *text = read_text("%s/cpu.stat", cpu);
	uint64_t microseconds;

	*counts = (struct cgroup_counts){ .inode = status.st_ino, .has_usage = has_usage };
	find_field(text, "nr_periods", &counts->periods);
	find_field(text, "nr_throttled", &counts->throttled_periods);
	if (find_field(text, "throttled_usec", &microseconds))
		counts->throttled_ns = microseconds * MICROSECOND;
	else
		find_field(text, "throttled_time", &counts->throttled_ns);
	if (!has_usage)
		return true;
	if (controllers->usage.is_v1)
		return read_uint(usage, "cpuacct.usage", &counts->usage_ns);

	/* Every v2 cgroup has its usage, even where the cpu controller is v1's. */
	autofree char *own = controllers->cpu.is_v1 ? read_text("%s/cpu.stat", usage) : NULL;

	if (!find_field(own ?: text, "usage_usec", &microseconds))
		return false;
	counts->usage_ns = microseconds * MICROSECOND;
	return true;
}

/* No limit is "-1" on v1 and "max" on v2, and neither reads as a number. */
static uint64_t read_limit(const char *folder, bool is_v1)
{
	uint64_t quota = 0, period = 0;

	if (is_v1) {
		if (read_uint(folder, "cpu.cfs_quota_us", &quota))
			read_uint(folder, "cpu.cfs_period_us", &period);
	} else {
		autofree char *text = read_text("%s/cpu.max", folder);
		char *rest = text;

		quota = text ? strtoull(text, &rest, 10) : 0;
		period = quota ? strtoull(rest, NULL, 10) : 0;
	}
	return period ? (quota * MILLICORES_PER_CPU + period / 2) / period : 0;
}

/* The kubelet defines this as all memory that is charged, less the inactive file pages. */
static uint64_t read_working_set(const char *folder, bool is_v1)
{
	uint64_t charged, inactive = 0;

	if (!read_uint(folder, is_v1 ? "memory.usage_in_bytes" : "memory.current", &charged))
		return LEVEL_UNKNOWN;

	autofree char *text = read_text("%s/memory.stat", folder);

	find_field(text, is_v1 ? "total_inactive_file" : "inactive_file", &inactive);
	return charged - MIN(charged, inactive);
}

struct cgroup_levels cgroup_read_levels(const struct cgroup_controllers *controllers,
					const char *path)
{
	autofree char *cpu = folder_of(&controllers->cpu, path);
	autofree char *memory = folder_of(&controllers->memory, path);
	struct cgroup_levels levels = {
		.limit = read_limit(cpu, controllers->cpu.is_v1),
		.working_set = read_working_set(memory, controllers->memory.is_v1),
	};

	if (controllers->cpu.is_v1)
		read_uint(cpu, "cpu.shares", &levels.shares);
	else
		read_uint(cpu, "cpu.weight", &levels.weight);
	return levels;
}

static uint64_t divide_up(uint64_t value, uint64_t by)
{
	return (value + by - 1) / by;
}

uint64_t request_of_shares(uint64_t shares)
{
	return shares <= MIN_SHARES ? 0 : divide_up(shares * MILLICORES_PER_CPU, SHARES_PER_CPU);
}

static uint64_t least_request_of(uint64_t weight)
{
	return request_of_shares(
		MIN_SHARES + divide_up((weight - 1) * (MAX_SHARES - MIN_SHARES), MAX_WEIGHT - 1));
}

/* Each weight covers about 26 millicores of requests. The roundest of them is the likeliest. */
uint64_t request_of_weight(uint64_t weight)
{
	static const uint64_t steps[] = { 500, 100, 50, 10 };
	uint64_t least = least_request_of(weight), next = least_request_of(weight + 1);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (divide_up(least, steps[i]) * steps[i] < next)
			return divide_up(least, steps[i]) * steps[i];
	return least;
}
