/* Facts about this host that decide what the recorder can do. */
#pragma once

#include <jansson.h>

#include "base/vec.h"

#define MAX_SAMPLE_RATE_PATH "/proc/sys/kernel/perf_event_max_sample_rate"

/* A kernel release as one number, so that later releases compare as greater. */
#define RELEASE(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

/*
 * Returns the upstream release that a kernel was built from, as RELEASE() gives it. The arguments
 * are `uname -r`, `uname -v`, and the text of Ubuntu's /proc/version_signature or NULL.
 */
uint32_t kernel_release_parse(const char *release, const char *version, const char *signature);

/* The same for the running kernel. */
uint32_t host_kernel_release(void);

/* Whether that release lacks commit d319f344561d, "mm: Fix copy_from_user_nofault()". */
bool kernel_release_lacks_nofault_fix(uint32_t release);

/* Whether reading user memory from BPF can deadlock this host, for want of that commit. */
bool host_can_deadlock(void);

/* Whether this process has the capability, such as CAP_BPF, in its effective set. */
bool host_has_capability(int capability);

/*
 * Parses a list such as "0-3,8", or NULL, into an array that has 1 at the number of each listed CPU
 * and 0 elsewhere. The caller frees it.
 */
u32_vec cpu_list_parse(const char *list);

/* Returns such an array for the CPUs that are online. */
u32_vec host_online_cpus(void);

/*
 * Returns how long all CPUs together have been busy since boot, or 0 if /proc/stat is unreadable.
 */
uint64_t host_busy_ns(void);

/* Returns a new JSON object on the kernel, the CPUs and the memory, for readers on other hosts. */
json_t *host_facts(void);
