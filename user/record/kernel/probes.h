/*
 * Asks the running kernel what it can do, by trying each thing. Vendors backport, so a version
 * number says little. The probes attach nothing, and need the same privileges as recording.
 */
#pragma once

#include "base/mem.h"

enum feature_use {
	FEATURE_REQUIRED,  /* nothing can be recorded without it */
	FEATURE_FOR_SPEED, /* the sampler's basic build does without it */
};

struct kernel_feature {
	const char *name;
	const char *since; /* the first upstream release that has it, for messages only */
	enum feature_use use;
	bool (*is_there)(void);
};

/* The last row has no name. */
extern const struct kernel_feature kernel_features[];

/*
 * Returns 0 if this process can load a program that does nothing, or else a negative errno. After
 * an error, the other probes would say of every feature that it is missing.
 */
int kernel_try_bpf(void);

/*
 * Returns the bytes of RLIMIT_MEMLOCK, after raising it as far as possible, if BPF maps count
 * against that limit, as they do before Linux 5.11. Otherwise, or if there is no limit, returns
 * UINT64_MAX.
 */
uint64_t kernel_bpf_memory_limit(void);

/* Whether it has contention_begin and contention_end, which came together in Linux 5.19. */
bool kernel_has_lock_tracepoints(void);
