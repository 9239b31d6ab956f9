/* The types that the lock tracer and the recorder both use. */
#pragma once

#include "bpf/abi/sampler.h"

#define MAX_LOCK_FRAMES 64
/* Both are powers of two. */
#define LOCK_STACK_SLOTS 1024
#define OPEN_WAIT_SLOTS 4096

/* The kernel's LCB_F_* flags. */
enum wait_flag {
	WAIT_SPINS = 1,
	WAIT_READ = 2,
	WAIT_WRITE = 4,
	WAIT_RT = 8,
	WAIT_PER_CPU = 16,
	WAIT_MUTEX = 32,
};

/* Locks that BPF can tell by where they lie. */
enum known_lock {
	KNOWN_NONE,
	KNOWN_MMAP,
	KNOWN_PAGE_TABLE,
	KNOWN_SIGNALS,
	KNOWN_FILES,
	KNOWN_RUN_QUEUE,
	KNOWN_ZONE,
	KNOWN_LOCK_COUNT,
};

struct lock_config {
	__u32 budget;	 /* waits to trace a second on each CPU; 0 for all */
	__u32 sum_slots; /* a power of two */
};

/* Waits are traced until it closes, and each stands for `scale` times as many. */
struct lock_window {
	__u64 closes_at, scale;
};

/* Each CPU's choice of the waits to trace. */
struct lock_gate {
	__u64 hits;
	__u64 jiffies, second;
	struct thinning thinning;
};

struct lock_key {
	__u64 slice; /* in which the wait ended */
	__u64 lock, stack, cgroup;
	__u32 pid, tid;
	__u16 cpu;
	__u8 flags, known, has_user_stack;
	__u8 length_class; /* there are two for each power of two */
	__u16 unused;
	char comm[COMM_SIZE];
};

/* A slot is free while its hash is 0. Each table has two halves, which take turns. */
struct lock_sum {
	__u64 hash;
	struct lock_key key;
	__u64 traced;
	__u64 waits, total_ns; /* scaled up to all waits */
	__u64 longest_ns;
};

struct lock_stack {
	__u64 hash;
	__u64 depth;
	__u64 addresses[MAX_LOCK_FRAMES];
};
