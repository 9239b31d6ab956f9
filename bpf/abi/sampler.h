/* The types that the BPF programs and the recorder both use. */
#pragma once

#include "bpf/abi/runtimes.h"
#include "bpf/abi/unwind_table.h"

#define MAX_USER_FRAMES 1024
#define MAX_KERNEL_FRAMES 128
#define MAX_COUNTERS 8
#define MAX_EVENTS 8
#define MAX_TRACEPOINTS 4
#define MAX_SCOPE_PIDS 32
#define MAX_ARENAS 1024
#define COMM_SIZE 16
#define PATH_NAMES_SIZE 4096

/* The process name of the indexing helper and of its jobs. It fills COMM_SIZE. */
#define HELPER_NAME "flamelog-helper"

/*
 * An object is anything that frames or samples refer to by a 64-bit key: a file,
 * a process with JIT code, an interpreter's function, a cgroup. BPF announces
 * each once through the ring buffer. The keys below need no announcement.
 */
enum reserved_object {
	OBJECT_NONE,
	OBJECT_KERNEL, /* the offset is the address */
	OBJECT_VDSO,
	OBJECT_UNKNOWN,
	OBJECT_GUEST,
	OBJECT_GAP,	      /* stands for frames that are missing between two others */
	OBJECT_DOUBT,	      /* the next frame may be a caller that was skipped, or a leftover */
	OBJECT_LINK_REGISTER, /* of interrupted kernel code; it may be the next frame, or stale */
	OBJECT_PLACE,	      /* the offset is the key of a place; see places.h */
	OBJECT_SCRIPT,	      /* the frames that follow are still to be placed; see script_code.h */
	OBJECT_FIRST_FREE,
};

/* A caller's offset is one before its return address, so that it lies in the call. */
struct frame {
	__u64 object;
	__u64 offset;
};

/* Why a user stack ends where it does. */
enum stack_end {
	STACK_WHOLE,
	STACK_NO_TABLE,
	STACK_NO_CFI,
	STACK_BAD_CFI,
	STACK_UNREADABLE,
	STACK_BAD_ADDRESS,
	STACK_TOO_DEEP,
	STACK_32_BIT,
	STACK_FRAME_POINTERS,
	STACK_JIT,
	STACK_INTERPRETER,
	STACK_KERNEL_ENTRY,
	STACK_SKID,
	STACK_KERNEL_ONLY,
	STACK_KERNEL_CUT,
	STACK_END_COUNT,
	/* These occur only inside the unwinder. */
	STACK_GOES_ON,
	STACK_MEETS_RUNTIME,
	STACK_NOT_ITS_CODE,
};

enum sample_flag {
	/* The leaf is the hardware's, and the next frame is the interrupted one. */
	SAMPLE_PRECISE = 1,
};

/* Samples that agree in all of this are summed. */
struct sample_key {
	__u64 slice; /* slices since 1970 */
	__u64 stack; /* a hash of the frames above the leaf, and of how they end */
	struct frame leaf;
	__u64 cgroup, program;
	__u32 pid, tid;
	__u32 root; /* tells file system roots apart, since each has its own debug files */
	__u16 cpu;
	__u8 event, flags;
	char comm[COMM_SIZE];
};

/*
 * The sums for one key. The log has room only for the counters that are open. A remainder has
 * counts but no samples.
 */
struct sample_value {
	__u64 samples;
	__u64 weight;
	__u64 counters[MAX_COUNTERS];
};

/* An entry of the log of samples, or a thread's counts that no sample took. */
struct keyed_sum {
	struct sample_key key;
	struct sample_value value;
};

/* A CPU takes this many entries of the log at a time. See bpf/programs/store.h. */
#define LOG_BLOCK_ENTRIES 16

/* A free block's claim is 0. No sum of one batch's claims is the claim of the next. */
#define LOG_CLAIM(batch) (1ULL << (batch) % 2 * 32)

/*
 * The counts that the kernel keeps for each thread. A counter is either the sum of some of these,
 * or has none and is read from a perf event.
 */
enum counter_source {
	KEPT_MINOR_FAULTS = 1,
	KEPT_MAJOR_FAULTS = 2,
	KEPT_SWITCHES = 4,
	KEPT_MIGRATIONS = 8,
};

/* As with samples, the table holds only as many counts as there are counters. */
struct thread_counts {
	__u64 task;	  /* its address, or 0 in a free place */
	__u32 born;	  /* tells it from an earlier task at that address */
	__u32 sampled_in; /* a second of the monotonic clock */
	/* How far a kept count has been taken, or how much of another waits to be. */
	__u64 counts[MAX_COUNTERS];
};

#define MARK_WAYS 4

/* One cache line's worth of the keys that BPF has sent. See bpf/kernel/marks.h. */
struct mark_set {
	__u64 keys[MARK_WAYS];
};

enum sample_loss {
	LOSS_MAP_FULL,
	LOSS_RING_FULL,
	LOSS_NESTED,
	LOSS_COUNT,
};

/* Each CPU has this many tallies for each event, for odd and for even batches. */
#define TALLY_MINUTES 16

/* What one CPU saw and lost of one event in one minute. */
struct tally {
	__u64 minute;
	__u64 seen;
	__u64 lost[LOSS_COUNT];
	__u64 weight;	/* of all tasks' samples, in scope or not */
	__u64 spent_ns; /* on those, if config.is_timed */
};

enum scope_kind {
	SCOPE_HOST,
	SCOPE_PIDS,
	SCOPE_CGROUP,
	SCOPE_DESCENDANTS,
};

/* The state with which bpf/kernel/thinning.h picks samples from a flood of hits. */
struct thinning {
	__u64 second, hits, taken;
	__u64 stride;
};

struct event_config {
	/* With a budget, BPF takes every period-th hit, and about `budget` a second. */
	__u64 period;
	__u32 budget;
	__u32 syscall;
	__u8 is_one_syscall, is_hardware, is_precise;
};

/* Fixed before the programs load, so that the verifier drops the code that is not needed. */
struct sampler_config {
	__u64 slice_ns;
	__u64 scope_cgroup;
	__u64 node_cgroup; /* where cgroups' paths start, or 0 for the root */
	__u32 scope;
	__u32 scope_pids[MAX_SCOPE_PIDS];
	__u32 recorder_pid;
	__u32 cgroup_hierarchy; /* 0 is cgroup v2 */
	__u32 counter_count;
	__u32 page_shift;
	__u32 mark_set_mask, thread_counts_mask, log_blocks;
	__u32 max_kernel_frames;
	__u32 frame_pointers_only;
	__u32 event_count;
	struct event_config events[MAX_EVENTS];
	__u32 tracepoint_events[MAX_TRACEPOINTS];
	__u8 counter_sources[MAX_COUNTERS];
	__u8 has_tracepoints, has_thinning, has_precise, is_timed;
	__u8 measures_stints, exact_counters;
};

/* Changed by the recorder while the programs run. */
struct sampler_state {
	__s64 wall_clock_offset;
	__u64 pid_namespace; /* the recorder's */
	__u32 pid_level;
	__u32 user_registers_offset; /* in a kernel stack */
	__u32 batch;		     /* moves at each drain */
	__u32 table_generation;	 /* moves when a table is evicted, which voids the cached rules */
	__u32 object_generation; /* moves when an object must be announced again */
	__s32 helper_pid;	 /* moves when the helper is started again */
	__u64 settled_at;	 /* a thread that was born since has all its counts to give */
	__u32 place_generation;	 /* moves when a place must be announced again */
	__u8 settles_all, has_lost_counts, takes_snapshots;
	__u8 awaits_places; /* the next new place should wake the recorder */
};

/* Where a file's unwind table lies, and whose file it is. */
struct table_info {
	__u32 arena;
	__u32 first_cell;
	__u16 runtime, role;
	__u32 is_missing; /* no table will come soon, so none is worth waiting for */
	struct unwind_layout layout;
};

/* What the recorder has told BPF of a file. */
struct file_info {
	struct table_info table;
	union {
		struct runtime_info runtime;
		__u64 copied_from; /* under the key of a copy: its offset in the file */
	};
};

enum event_kind {
	EVENT_STACK,
	EVENT_FILE,
	EVENT_JIT_PROCESS,
	EVENT_CGROUP,
	EVENT_PROGRAM,
	EVENT_REMAINDER,
	EVENT_COPY,
	EVENT_STACK_PAGE,
	EVENT_SNAPSHOT,
	EVENT_PLACE,
	EVENT_SCRIPT_CODE,
};

/* Everything in the ring buffer starts with this. */
struct event_header {
	__u64 key;
	__u32 kind;
	__u32 size; /* of the part that varies, in frames, anchors or bytes */
};

/* Frames run from the leaf's caller to the root. */
struct stack_event {
	struct event_header header;
	__u32 end;
	__u32 unused[3];
	struct frame frames[MAX_KERNEL_FRAMES + MAX_USER_FRAMES];
};

/* Where a file or JIT code was seen. */
struct sighting {
	__u64 start, end; /* of the mapping */
	__u64 start_time; /* of the process, on CLOCK_BOOTTIME */
	__u64 seen_at;	  /* on CLOCK_MONOTONIC */
	__u32 pid, tid, parent_pid;
	__u32 root;
};

/* A file, program, JIT process or cgroup. The path is its names, last first, each with a NUL. */
struct object_event {
	struct event_header header;
	struct sighting sighting;
	__u64 file;		 /* only of a program or a copy */
	char command[COMM_SIZE]; /* only of a program */
	char names[PATH_NAMES_SIZE + 256];
};

#define UNWIND_REGISTER_COUNT 32

struct unwind_registers {
	__u64 value[UNWIND_REGISTER_COUNT]; /* by DWARF number */
	__u64 pc;
	__u32 known;	   /* a bit for each value that is valid in this frame */
	__u32 interrupted; /* pc is the next instruction to run, not a return address */
};

enum jit_memory {
	JIT_NONE,
	JIT_PRIVATE,
	JIT_SHARED,
};

/* One executable mapping of a process. */
struct code_mapping {
	__u64 start, size;
	__u64 base; /* an address less this is a frame's offset */
	__u64 object;
	__u64 is_jit; /* enum jit_memory */
};

#define STACK_PAGE_WORDS 512
#define MAX_SNAPSHOT_MAPPINGS 32
#define MAX_SNAPSHOT_ANCHORS 256

/* A snapshot is some of these, then a snapshot_event, then a stack_event, all with one key. */
struct stack_page_event {
	struct event_header header;
	__u64 address;
	__u64 words[STACK_PAGE_WORDS];
};

struct snapshot_event {
	struct event_header header;
	__u32 frame_count; /* with the leaf, up to the one that has no table */
	__u32 frame_limit, mapping_count, has_placed_frames;
	struct unwind_registers registers; /* of that last frame */
	struct code_mapping mappings[MAX_SNAPSHOT_MAPPINGS];
	__u64 anchors[MAX_SNAPSHOT_ANCHORS]; /* of the interpreted frames that are still to place */
};

struct remainder_event {
	struct event_header header;
	struct keyed_sum remainder;
};

struct cpu_times {
	__u64 run;		   /* exact */
	__u64 user, system, guest; /* by the timer's ticks; guest is part of user */
};

#define WAIT_UNKNOWN (~0ULL)

/* What the `list_tasks` program writes for each thread. */
struct task_times {
	__u32 pid, tid;
	__u64 start_time; /* on CLOCK_MONOTONIC */
	struct cpu_times own;
	struct cpu_times exited; /* of the process's former threads; only with its first thread */
	__u64 wait, migrations;
	char comm[COMM_SIZE];
};

/* The `count_switches` program returns the low bits of its count with this one set, or else 0. */
#define SWITCHES_ARE_KNOWN (1U << 31)

/* What the `identify` program can tell of its caller. */
enum identity_topic {
	ASK_FILE_KEY, /* of the file that is mapped at the address */
	ASK_PID_NAMESPACE,
	ASK_PID_LEVEL,
	ASK_ROOT,
	ASK_ROOT_OF_INIT,   /* 0 if PID 1 is no near ancestor */
	ASK_USER_REGISTERS, /* their offset in a kernel stack, given a stack address */
};

/* The program returns 32 bits of the answer, from bit `shift` on. */
struct identity_question {
	__u64 topic, address, shift;
};
