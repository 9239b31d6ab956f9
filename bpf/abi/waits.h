/*
 * The types that the visitor, bpf/programs/waits.bpf.c, shares with the recorder. In each round the
 * visitor looks at every thread, in the order of their IDs. It writes only the ID of a thread that
 * is as the recorder last saw it, and a struct visit for any other.
 */
#pragma once

#include "bpf/abi/sampler.h"

#define MAX_EXPECTED_THREADS 131072

/* A thread as the recorder last saw it. The table of these is sorted by ID. */
struct expected_thread {
	__u32 tid;
	__u32 stamp; /* 0 asks for a whole visit */
};

enum thread_state {
	THREAD_RUNNING,
	THREAD_QUEUED,
	THREAD_THROTTLED,
	THREAD_UNINTERRUPTIBLE,
	THREAD_ASLEEP,
	THREAD_STOPPED,
};

/* What a thread's stack does not tell about its wait. */
enum wait_hint {
	HINT_NONE,
	HINT_DISK,   /* the kernel counts the time as iowait */
	HINT_CLIENT, /* it reads from a TCP connection that it has opened itself */
};

/* Where a thread waits. It has no padding, so that it can be a key. */
struct wait_place {
	__u64 stack; /* 0 if none was taken */
	struct frame leaf;
	__u64 callee; /* what the leaf has called; the kernel leaves its scheduler out of a stack */
	__u64 program;
	__u32 root;
	__u8 state, hint;
	__u8 end, unused;
};

/* Set in the ID that starts a struct visit. */
#define VISIT_FOLLOWS (1U << 31)

struct visit {
	__u32 tid, pid;
	__u32 stamp;
	__u32 sleeps;	     /* how often it has given up its CPU */
	__u64 time, born_at; /* on CLOCK_MONOTONIC */
	__u64 ran_ns;	     /* since its birth */
	__u64 queued_ns;     /* the same, or WAIT_UNKNOWN if the kernel does not count it */
	__u64 rested_ns;     /* since it last got a CPU, or 0 if that is not known */
	__u64 disk_bytes;    /* that it has read or written since its birth */
	__u64 cgroup;
	char comm[COMM_SIZE];
	struct wait_place place;
};

/* How to reach any process's memory from the kernel's own. See bpf/unwind/user_pages.h. */
struct direct_map {
	__u64 base;		  /* a page's kernel address, less its physical one */
	__u64 ram_start, ram_end; /* physical addresses */
	__u64 user_end;
	__u64 encryption_bits; /* in a page table's entry, these are no part of the address */
	__u64 withheld_bit;    /* marks a page that is in memory, but is set to fault */
	__u32 levels;	       /* of page tables; 0 if user memory cannot be read */
	__u32 unused;
};

/* What the `survey` program finds in the kernel about its caller. */
struct kernel_survey {
	__u64 mm, top_table;
	__u64 stack_page;	    /* x86-64: the struct page of its kernel stack */
	__u64 page_size, mm_offset; /* x86-64: of a struct page, and of a top table's owner in it */
};

/* What the recorder asks of the `survey` program, which answers with one word. */
enum survey_topic {
	SURVEY_CALLER,
	SURVEY_KERNEL_WORD,
	SURVEY_USER_WORD,
};

/* The recorder sets the first two before a round, and the third at any time. */
struct round_state {
	__u32 expected_count, cursor;
	__u32 skips_stacks;
};
