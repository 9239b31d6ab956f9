#include "record/host/host.h"

#include <bpf/btf.h>
#include <sys/capability.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/io.h"

#define MAX_CPUS 65536

static uint32_t parse_numbers(const char *text)
{
	uint32_t release = 0;
	char *end;

	for (int shift = 24; shift >= 0; shift -= shift == 24 ? 8 : 16) {
		release |= strtoul(text, &end, 10) << shift;
		if (*end != '.')
			break;
		text = end + 1;
	}
	return release;
}

uint32_t kernel_release_parse(const char *release, const char *version, const char *signature)
{
	const char *debian = strstr(version, "Debian "),
		   *ubuntu = signature ? strrchr(signature, ' ') : NULL;
	uint32_t stated = parse_numbers(release);
	uint32_t real = debian	 ? parse_numbers(debian + strlen("Debian "))
			: ubuntu ? parse_numbers(ubuntu + 1)
				 : 0;

	/* Debian and Ubuntu both keep the patch level at 0 in `uname -r`. */
	return real >> 16 == stated >> 16 ? real : stated;
}

uint32_t host_kernel_release(void)
{
	autofree char *signature = read_text("/proc/version_signature");
	struct utsname names;

	uname(&names);
	return kernel_release_parse(names.release, names.version, signature);
}

/* The last releases of 6.3 have the fix, but none is trusted, since a mistake would hang a host. */
bool kernel_release_lacks_nofault_fix(uint32_t release)
{
	return release < RELEASE(6, 1, 36) ||
	       (release >= RELEASE(6, 2, 0) && release < RELEASE(6, 4, 0));
}

bool host_can_deadlock(void)
{
	if (!kernel_release_lacks_nofault_fix(host_kernel_release()))
		return false;

	/* The deadlock needs CONFIG_HARDENED_USERCOPY, and only such kernels have this function. */
	struct btf *btf = btf__load_vmlinux_btf();
	bool is_hardened =
		!btf || btf__find_by_name_kind(btf, "__check_object_size", BTF_KIND_FUNC) > 0;

	btf__free(btf);
	return is_hardened;
}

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
