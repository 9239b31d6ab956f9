/* Facts about this host that decide what the recorder can do. */
#pragma once

#include <jansson.h>

#include "base/vec.h"

#define MAX_SAMPLE_RATE_PATH "/proc/sys/kernel/perf_event_max_sample_rate"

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
