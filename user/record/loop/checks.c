#include "record/loop/checks.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/io.h"
#include "base/text.h"
#include "record/host/cgroups.h"
#include "record/host/deadlock.h"
#include "record/host/host.h"
#include "record/kernel/sampler.h"
#include "record/perf/pmu.h"
#include "record/runtimes/runtimes.h"

/* The inode of the first user namespace. Capabilities in any other do not count for BPF. */
#define FIRST_USER_NAMESPACE 0xeffffffd
#define MAX_LISTED_PROCESSES 5

static PRINTF_LIKE(5) void add(check_vec *checks, const char *name, enum check_status status,
			       const char *fix, const char *format, ...)
{
	struct check check = { .name = name, .status = status, .fix = status ? fix : NULL };
	char finding[sizeof(check.finding)];
	va_list args;

	va_start(args, format);
	vsnprintf(finding, sizeof(finding), format, args);
	va_end(args);
	text_escape(check.finding, sizeof(check.finding), finding, strlen(finding));
	vec_push(checks, check);
}

static void check_kernel(check_vec *checks)
{
	struct utsname names;

	uname(&names);
	if (host_can_deadlock())
		add(checks, "kernel", CHECK_WARNING,
		    "Upgrade to a kernel that is known to have the fix: Linux 6.4 or later, or "
		    "6.1.36 or a later 6.1.",
		    "Linux %s can deadlock when BPF reads user memory, so user stacks follow frame "
		    "pointers only",
		    names.release);
	else
		add(checks, "kernel", CHECK_OK, NULL, "Linux %s on %s", names.release,
		    names.machine);

	bool has_btf = !access(KERNEL_BTF_PATH, R_OK);

	add(checks, "BTF", has_btf ? CHECK_OK : CHECK_FAILED,
	    "Use a kernel built with CONFIG_DEBUG_INFO_BTF=y. In a container, mount /sys from the "
	    "host.",
	    KERNEL_BTF_PATH " is %s", has_btf ? "there" : "missing");
}

static void check_capabilities(check_vec *checks)
{
	static const struct {
		const char *name;
		int number;
		bool is_required, comes_with_admin;
	} wanted[] = {
		{ "CAP_BPF", CAP_BPF, true, true },
		{ "CAP_PERFMON", CAP_PERFMON, true, true },
		{ "CAP_SYS_PTRACE", CAP_SYS_PTRACE },
		{ "CAP_DAC_READ_SEARCH", CAP_DAC_READ_SEARCH },
		{ "CAP_CHECKPOINT_RESTORE", CAP_CHECKPOINT_RESTORE, false, true },
		{ "CAP_SETUID", CAP_SETUID, false },
		{ "CAP_SETGID", CAP_SETGID, false },
	};
	enum check_status status = CHECK_OK;
	autobuf struct buf missing = {};
	struct stat namespace;

	if (!stat("/proc/self/ns/user", &namespace) && namespace.st_ino != FIRST_USER_NAMESPACE) {
		add(checks, "capabilities", CHECK_FAILED,
		    "Run it on the host, or in a container that shares the host's user namespace.",
		    "this is a user namespace, whose capabilities do not allow BPF");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++) {
		if (host_has_capability(wanted[i].number) ||
		    (wanted[i].comes_with_admin && host_has_capability(CAP_SYS_ADMIN)))
			continue;
		buf_printf(&missing, "%s%s", missing.len ? ", " : "", wanted[i].name);
		status = MAX(status, wanted[i].is_required ? CHECK_FAILED : CHECK_WARNING);
	}
	add(checks, "capabilities", status, "Run it with sudo, or grant these capabilities.",
	    "%s%s%s", status ? "missing " : "all that are needed", missing.at ?: "",
	    status == CHECK_WARNING ? ", so some programs will have no names or stacks" : "");
}

static void check_sysctls(check_vec *checks, unsigned frequency)
{
	long paranoid = read_number("/proc/sys/kernel/perf_event_paranoid", LONG_MAX);
	long restrict_level = read_number("/proc/sys/kernel/kptr_restrict", 0);
	long max_rate = read_number(MAX_SAMPLE_RATE_PATH, LONG_MAX);
	bool is_admin = host_has_capability(CAP_SYS_ADMIN);
	bool is_allowed =
		is_admin || paranoid <= 0 || (paranoid <= 2 && host_has_capability(CAP_PERFMON));
	bool sees_symbols = restrict_level < 2 &&
			    (host_has_capability(CAP_SYSLOG) || (!restrict_level && paranoid <= 1));

	/* Debian's and Ubuntu's levels above 2 ask for CAP_SYS_ADMIN on some releases. */
	if (paranoid == LONG_MAX)
		add(checks, "perf_event_paranoid", CHECK_FAILED,
		    "Use a kernel built with CONFIG_PERF_EVENTS=y, and mount /proc.",
		    "this kernel has no perf events");
	else
		add(checks, "perf_event_paranoid", is_allowed ? CHECK_OK : CHECK_NOTE,
		    "Run it with sudo, or grant CAP_PERFMON and run: sysctl "
		    "kernel.perf_event_paranoid=2",
		    "%ld%s", paranoid, is_allowed ? "" : ", which may refuse this user");
	add(checks, "kptr_restrict", sees_symbols ? CHECK_OK : CHECK_WARNING,
	    restrict_level < 2 ? "Run it with sudo, or grant CAP_SYSLOG."
			       : "Run: sysctl kernel.kptr_restrict=1",
	    "%ld%s", restrict_level, sees_symbols ? "" : ", and kernel frames will have no names");
	add(checks, "sample rate", max_rate >= frequency ? CHECK_OK : CHECK_WARNING,
	    "Run: sysctl kernel.perf_event_max_sample_rate=100000", "at most %ld Hz%s", max_rate,
	    max_rate >= frequency ? "" : ", so about that rate is used");
}

static void check_lockdown(check_vec *checks)
{
	autofree char *modes = read_text("/sys/kernel/security/lockdown");
	const char *mode = modes && strchr(modes, '[') ? strchr(modes, '[') + 1 : "none";
	bool forbids = starts_with(mode, "confidentiality");

	add(checks, "lockdown", forbids ? CHECK_FAILED : CHECK_OK, "Boot with lockdown=integrity.",
	    "%.*s%s", (int)strcspn(mode, "]"), mode,
	    forbids ? ", which keeps BPF from reading kernel memory" : "");
}

void checks_add_host(check_vec *checks, unsigned frequency)
{
	check_kernel(checks);
	check_capabilities(checks);
	check_sysctls(checks, frequency);
	check_lockdown(checks);
}

static void check_programs(check_vec *checks)
{
	struct sampler_settings settings = { .config = { .slice_ns = 1,
							 .event_count = 1,
							 .counter_count = 1,
							 .measures_stints = true,
							 .frame_pointers_only =
								 host_can_deadlock() },
					     .map_entries = 1,
					     .has_perf_events = true };
	struct sampler *sampler = NULL;

	if (checks_have_failure(checks)) {
		add(checks, "BPF programs", CHECK_NOTE, NULL,
		    "not tried, because of the failures above");
		return;
	}

	int error = sampler_load(&settings, &sampler);

	add(checks, "BPF programs", error ? CHECK_FAILED : CHECK_OK, sampler_advice(error), "%s%s",
	    error ? "the kernel refuses them: " : "the kernel accepts them",
	    error ? strerror(-error) : "");
	sampler_free(sampler);
}

static void check_pmu(check_vec *checks)
{
	struct event cycles = event_named("cycles");
	const char *why_not = pmu_why_not_counted(&cycles);
	autovec u32_vec core_types = pmu_core_types("");

	if (why_not)
		add(checks, "PMU", CHECK_NOTE,
		    geteuid() ? "Run it with sudo to be sure."
			      : "In a virtual machine, enable its virtual PMU (QEMU: -cpu "
				"host,pmu=on).",
		    "no hardware counters, so IPC is n/a: %s", why_not);
	else
		add(checks, "PMU", CHECK_OK, NULL, "hardware counters are there%s",
		    core_types.len ? ", on more than one kind of core" : "");
}

static void check_cgroups(check_vec *checks)
{
	static const char *const modes[] = { "not mounted, so --cgroup cannot be used", "v1",
					     "v1 beside v2", "v2" };
	enum cgroup_mode mode = cgroup_mode();

	add(checks, "cgroups", mode ? CHECK_OK : CHECK_NOTE, "Mount /sys/fs/cgroup.", "%s%s",
	    modes[mode],
	    mode == CGROUP_HYBRID ? cgroup_cpu_hierarchy() ? "; samples carry their v1 cpu cgroup"
							   : "; samples carry their v2 cgroup"
				  : "");
}

static void check_runtimes(check_vec *checks)
{
	CLEANUP(name_vec_free) name_vec names = {};
	size_t listed = 0;
	uint64_t pid;

	list_directory(AT_FDCWD, "/proc", &names);
	vec_each(name, &names) {
		autofree char *comm = text_to_uint(*name, INT32_MAX, &pid)
					      ? read_text("/proc/%lu/comm", pid)
					      : NULL;
		const char *advice = comm ? runtimes_advise_on_process(pid, comm) : NULL;

		if (advice && listed++ < MAX_LISTED_PROCESSES)
			add(checks, "runtimes", CHECK_NOTE, advice,
			    "%s (PID %lu) cannot be fully profiled", comm, pid);
	}
	if (!listed)
		add(checks, "runtimes", CHECK_OK, NULL,
		    "no Java or Node process that lacks a flag was found");
}

void checks_add_thorough(check_vec *checks)
{
	check_programs(checks);
	check_pmu(checks);
	check_cgroups(checks);
	check_runtimes(checks);
}

bool checks_have_failure(const check_vec *checks)
{
	vec_each(check, checks)
		if (check->status == CHECK_FAILED)
			return true;
	return false;
}
