/* The types that the lock tracer's BPF programs share with the recorder. */
#pragma once

#include "bpf/abi/sampler.h"

#define MAX_LOCK_FRAMES 64
/* Both must be powers of two. */
#define LOCK_STACK_SLOTS 1024
#define OPEN_WAIT_SLOTS 4096

/* The kernel's LCB_F_* flags, which say what type of lock a wait is for. */
enum wait_flag {
	WAIT_SPINS = 1,
	WAIT_READ = 2,
	WAIT_WRITE = 4,
	WAIT_RT = 8,
	WAIT_PER_CPU = 16,
	WAIT_MUTEX = 32,
};

/* Locks that have no symbol, but that BPF can recognize by the structure that holds them. */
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

/* Fixed before the programs are loaded. */
struct lock_config {
	__u32 budget;	 /* how many waits each CPU traces in a second, or 0 for all */
	__u32 sum_slots; /* in each half of the table of sums; a power of two */
};

/* The part of the duty cycle in which waits are traced. The recorder sets it. */
struct lock_window {
	__u64 closes_at; /* on the monotonic clock */
	__u64 scale;	 /* how many waits a wait in this window stands for */
};

/* The state with which one CPU picks the waits to trace, so as to keep within the budget. */
struct lock_sampling {
	__u64 hits; /* all waits that began, traced or not */
	/* The second of the monotonic clock, which is read again only when jiffies has moved. */
	__u64 jiffies, second;
	struct thinning thinning;
};

/* Waits that agree in all of this are summed. */
struct lock_key {
	__u64 slice; /* the one in which the wait ended */
	__u64 lock_address;
	__u64 stack; /* the hash of a struct lock_stack */
	__u64 cgroup;
	__u32 pid, tid;
	__u16 cpu;
	__u8 flags; /* a sum of enum wait_flag */
	__u8 known; /* an enum known_lock */
	__u8 has_user_stack;
	__u8 length_bucket; /* of a histogram with two buckets for each power of two */
	__u16 unused;
	char comm[COMM_SIZE];
};

/*
 * The slots of the two tables that the recorder drains. A slot is free while its hash is 0. Each
 * table has two halves: BPF fills one while the recorder empties the other.
 */
struct lock_sum {
	__u64 hash;
	struct lock_key key;
	__u64 traced;	       /* how many waits were really measured */
	__u64 waits, total_ns; /* estimates for all the waits that those stand for */
	__u64 longest_ns;
};

struct lock_stack {
	__u64 hash;
	__u64 depth;
	__u64 addresses[MAX_LOCK_FRAMES]; /* of kernel code, from the leaf to the root */
};
