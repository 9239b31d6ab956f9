#include "record/host/host.h"

#include <sys/capability.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/io.h"

#define MAX_CPUS 65536

bool host_has_capability(int capability)
{
	cap_t held = cap_get_proc();
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(held, capability, CAP_EFFECTIVE, &value);
	cap_free(held);
	return value == CAP_SET;
}

u32_vec cpu_list_parse(const char *list)
{
	autofree char *copy = must_strdup(list ?: "");
	u32_vec listed = {};

	for (char *rest = copy, *range; (range = strsep(&rest, ",")) && *range;) {
		unsigned long first = strtoul(range, &range, 10);
		unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		for (unsigned long cpu = first; cpu <= MIN(last, MAX_CPUS); cpu++)
			*vec_grow_to(&listed, cpu) = true;
	}
	return listed;
}

u32_vec host_online_cpus(void)
{
	autofree char *list = read_text("/sys/devices/system/cpu/online");

	return cpu_list_parse(list);
}

uint64_t host_busy_ns(void)
{
	/* The fields are user, nice, system, idle, iowait, irq and softirq. */
	static const bool is_busy[] = { true, true, true, false, false, true, true };
	autofclose FILE *file = fopen("/proc/stat", "re");
	char line[256], *field = line + strlen("cpu");
	uint64_t ticks = 0;

	if (!file || !fgets(line, sizeof(line), file))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(is_busy); i++)
		ticks += is_busy[i] * strtoull(field, &field, 10);
	return ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

json_t *host_facts(void)
{
	autofclose FILE *processors = fopen("/proc/cpuinfo", "re");
	char line[256], model[128] = "";
	struct utsname names;

	/* The kernel does work for each CPU that is read, so this stops at the first. */
	while (processors && !*model && fgets(line, sizeof(line), processors) && *line != '\n')
		sscanf(line, "model name : %127[^\n]", model);
	uname(&names);
	return json_pack("{ss ss ss sI sI}", "kernel", names.release, "arch", names.machine,
			 "cpu_model", model, "cpus", (json_int_t)sysconf(_SC_NPROCESSORS_ONLN),
			 "memory_bytes", (json_int_t)sysconf(_SC_PHYS_PAGES) * getpagesize());
}
