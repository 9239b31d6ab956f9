/* Facts about this host that decide what the recorder can do. */
#pragma once

#include <jansson.h>

#include "base/vec.h"

#define MAX_SAMPLE_RATE_PATH "/proc/sys/kernel/perf_event_max_sample_rate"

#define RELEASE(major, minor, patch) ((major) << 24 | (minor) << 16 | (patch))

/* The upstream release behind a kernel, from `uname -r`, `uname -v` and Ubuntu's signature. */
uint32_t kernel_release_parse(const char *release, const char *version, const char *signature);
uint32_t host_kernel_release(void);

/* Whether that release lacks d319f344561d, "mm: Fix copy_from_user_nofault()". */
bool kernel_release_lacks_nofault_fix(uint32_t release);

/* Whether reading user memory from BPF can deadlock this host. */
bool host_can_deadlock(void);

bool host_has_capability(int capability);

/* Whether each CPU is in a list such as "0-3,8", by CPU number. The list may be NULL. */
u32_vec cpu_list_parse(const char *list);

/* The same for the CPUs that are online. */
u32_vec host_online_cpus(void);

/* The time that all CPUs have been busy since boot, by /proc/stat. */
uint64_t host_busy_ns(void);

/* The kernel, CPUs and memory, for a reader on another machine. */
json_t *host_facts(void);
