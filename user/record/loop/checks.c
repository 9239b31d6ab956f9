#include "record/loop/checks.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/io.h"
#include "base/text.h"
#include "record/host/cgroups.h"
#include "record/host/host.h"
#include "record/kernel/btf.h"
#include "record/kernel/deadlock.h"
#include "record/kernel/inspect.h"
#include "record/kernel/libbpf_log.h"
#include "record/kernel/probes.h"
#include "record/kernel/sampler.h"
#include "record/perf/pmu.h"
#include "record/runtimes/advice.h"
#include "record/sources/waits/visitor.h"

/* The inode of the first user namespace. Capabilities in any other do not count for BPF. */
#define FIRST_USER_NAMESPACE 0xeffffffd
#define MAX_LISTED_PROCESSES 5
/* The sampler's maps never fit into less. */
#define MIN_LOCKED_BYTES (4 << 20)

static PRINTF_LIKE(5) void add(check_vec *checks, const char *name, enum check_status status,
			       const char *fix, const char *format, ...)
{
	struct check check = { .name = name, .status = status };
	char finding[sizeof(check.finding)];
	va_list args;

	snprintf(check.fix, sizeof(check.fix), "%s", status && fix ? fix : "");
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
	add(checks, "kernel", CHECK_OK, NULL, "Linux %s on %s", names.release, names.machine);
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

static void check_locked_memory(check_vec *checks)
{
	if (checks_have_failure(checks))
		return;

	uint64_t limit = kernel_bpf_memory_limit();

	if (limit == UINT64_MAX)
		add(checks, "locked memory", CHECK_OK, NULL,
		    "RLIMIT_MEMLOCK does not limit BPF maps");
	else
		add(checks, "locked memory",
		    limit < MIN_LOCKED_BYTES ? CHECK_FAILED : CHECK_WARNING,
		    "Grant CAP_SYS_RESOURCE, or lift the limit with `ulimit -l unlimited` or "
		    "systemd's "
		    "LimitMEMLOCK=infinity.",
		    "this kernel counts BPF maps against RLIMIT_MEMLOCK, which is %lu KiB",
		    limit >> 10);
}

/* After a failure, a probe would only fail for the same reason, and blame something else. */
static bool can_probe(const check_vec *checks)
{
	return !checks_have_failure(checks) && !kernel_try_bpf();
}

struct feature_lists {
	struct buf present, missing;
};

static void feature_lists_free(struct feature_lists *lists)
{
	free(lists->present.at);
	free(lists->missing.at);
}

static struct feature_lists probe_features(enum feature_use use)
{
	struct feature_lists lists = {};

	for (const struct kernel_feature *feature = kernel_features; feature->name; feature++) {
		if (feature->use != use)
			continue;

		struct buf *list = feature->is_there() ? &lists.present : &lists.missing;

		buf_printf(list, "%s%s", list->len ? ", " : "", feature->name);
		if (list == &lists.missing)
			buf_printf(list, " (Linux %s)", feature->since);
	}
	return lists;
}

static void check_required_features(check_vec *checks)
{
	if (checks_have_failure(checks))
		return;

	int error = kernel_try_bpf();

	if (error) {
		add(checks, "BPF features", CHECK_FAILED,
		    sampler_advice(error == -EINVAL ? -ENOSYS : error),
		    "the kernel loads no tracing program: %s", strerror(-error));
		return;
	}

	CLEANUP(feature_lists_free) struct feature_lists lists = probe_features(FEATURE_REQUIRED);

	add(checks, "BPF features", lists.missing.len ? CHECK_FAILED : CHECK_OK,
	    "Upgrade to Linux 5.10 or later.", "%s %s",
	    lists.missing.len ? "the kernel lacks" : "has", lists.missing.at ?: lists.present.at);
}

static void check_btf(check_vec *checks, const char *given)
{
	static const char fix[] = "Use a kernel built with CONFIG_DEBUG_INFO_BTF=y, or give --btf "
				  "FILE with the types "
				  "of this very build. In a container, mount /sys from the host.";

	if (kernel_has_btf()) {
		add(checks, "BTF", CHECK_OK, NULL, KERNEL_BTF_PATH " is there%s",
		    given ? ", so --btf is not used" : "");
		return;
	}
	if (!given) {
		add(checks, "BTF", CHECK_FAILED, fix,
		    KERNEL_BTF_PATH " is missing, so the layout of the kernel's types is unknown");
		return;
	}

	const char *problem = btf_why_unreadable(given);

	if (!problem && can_probe(checks) && !inspect_types_fit(given))
		problem = "its types are those of another kernel";
	if (problem)
		add(checks, "BTF", CHECK_FAILED, fix, "cannot use %.160s: %s", given, problem);
	else
		add(checks, "BTF", CHECK_WARNING,
		    "For those, use a kernel built with CONFIG_DEBUG_INFO_BTF=y.",
		    "the kernel has none of its own. With --btf stacks are recorded, but no "
		    "waits, no counters, and no kernel accounting of each process and thread");
}

static void check_user_memory(check_vec *checks, const char *btf)
{
	if (checks_have_failure(checks))
		return;

	bool can_deadlock = host_can_deadlock(btf_path_for(btf));

	add(checks, "user memory", can_deadlock ? CHECK_WARNING : CHECK_OK,
	    "Upgrade to a kernel with commit d319f344561d, such as Linux 6.1.36 or 6.4. A backport "
	    "is recognized only if kernel addresses are not hidden.",
	    can_deadlock
		    ? "this kernel can deadlock when BPF reads it, so user stacks follow frame "
		      "pointers only"
		    : "BPF can read it safely");
}

void checks_add_host(check_vec *checks, unsigned frequency, const char *btf)
{
	quieten_libbpf();
	check_kernel(checks);
	check_capabilities(checks);
	check_sysctls(checks, frequency);
	check_lockdown(checks);
	check_locked_memory(checks);
	check_required_features(checks);
	check_btf(checks, btf);
	check_user_memory(checks, btf);
}

static void check_optional_features(check_vec *checks)
{
	if (checks_have_failure(checks))
		return;

	CLEANUP(feature_lists_free) struct feature_lists lists = probe_features(FEATURE_FOR_SPEED);
	bool traces_locks = kernel_has_lock_tracepoints();

	if (lists.missing.len)
		add(checks, "newer BPF", CHECK_NOTE, NULL,
		    "lacks %s, so the same stacks cost a little more", lists.missing.at);
	else
		add(checks, "newer BPF", CHECK_OK, NULL, "has %s", lists.present.at);
	add(checks, "lock tracepoints", traces_locks ? CHECK_OK : CHECK_NOTE,
	    "For the number and the length of waits, upgrade to Linux 5.19 or later.",
	    traces_locks
		    ? "there, so --locks can trace waits"
		    : "missing, so --locks traces no waits, and `locks` estimates from samples");
}

static void check_waits(check_vec *checks, const struct sampler *sampler)
{
	CLEANUP(visitor_free) struct visitor visitor;
	int error = visitor_load(&visitor, sampler);

	if (error)
		add(checks, "waits", CHECK_WARNING, sampler_advice(error),
		    "not recorded, since the kernel refuses their program: %s", strerror(-error));
	else
		add(checks, "waits", visitor.reads_user_memory ? CHECK_OK : CHECK_WARNING, NULL,
		    visitor.reads_user_memory
			    ? "waiting threads have whole stacks"
			    : "waiting threads have only their kernel stacks, since this kernel's "
			      "page tables cannot be followed");
}

static void check_programs(check_vec *checks, const char *btf)
{
	if (checks_have_failure(checks)) {
		add(checks, "BPF programs", CHECK_NOTE, NULL,
		    "not tried, because of the failures above");
		return;
	}

	const char *path = btf_path_for(btf);
	struct sampler_settings settings = { .config = { .slice_ns = 1,
							 .event_count = 1,
							 .counter_count = kernel_has_btf(),
							 .measures_stints = kernel_has_btf(),
							 .frame_pointers_only =
								 host_can_deadlock(path) },
					     .btf_path = path,
					     .map_entries = 1,
					     .has_perf_events = true };
	struct sampler *sampler = NULL;
	int error = sampler_load(&settings, &sampler);

	add(checks, "BPF programs", error ? CHECK_FAILED : CHECK_OK, sampler_advice(error), "%s%s",
	    error ? "the kernel refuses them: " : "the kernel accepts them",
	    error		? strerror(-error)
	    : sampler->is_basic ? ", in their basic build"
				: "");
	if (!error && kernel_has_btf())
		check_waits(checks, sampler);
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

static void check_runtimes(check_vec *checks, const char *btf)
{
	bool reads_user_memory = !host_can_deadlock(btf_path_for(btf));
	CLEANUP(name_vec_free) name_vec names = {};
	size_t listed = 0;
	uint64_t pid;

	list_directory(AT_FDCWD, "/proc", &names);
	vec_each(name, &names) {
		autofree char *comm = text_to_uint(*name, INT32_MAX, &pid)
					      ? read_text("/proc/%lu/comm", pid)
					      : NULL;
		autofree char *advice =
			comm ? runtimes_advise_on_process(pid, reads_user_memory) : NULL;

		if (advice && listed++ < MAX_LISTED_PROCESSES)
			add(checks, "runtimes", CHECK_NOTE, advice,
			    "%s (PID %lu) cannot be fully profiled", comm, pid);
	}
	if (!listed)
		add(checks, "runtimes", CHECK_OK, NULL,
		    "no runtime was found whose stacks cannot be read");
}

void checks_add_thorough(check_vec *checks, const char *btf)
{
	check_optional_features(checks);
	check_programs(checks, btf);
	check_pmu(checks);
	check_cgroups(checks);
	check_runtimes(checks, btf);
}

bool checks_have_failure(const check_vec *checks)
{
	vec_each(check, checks)
		if (check->status == CHECK_FAILED)
			return true;
	return false;
}
