/*
 * What `flamelog record` was asked to do. The command line fills this in, and every part of the
 * recorder reads it. Lengths of time are in nanoseconds.
 */
#pragma once

#include <jansson.h>

#include "store/archive/home.h"
#include "store/retention/retention.h"

#define MAX_FREQUENCY 25000

/* --max-cpu and --max-memory. A limit of 0 means that there is none. */
struct budget_limits {
	double cpu_share; /* of all CPUs together, from 0 to 1 */
	uint64_t memory_bytes;
};

/* The settings of the thread that writes the archive. */
struct write_settings {
	struct retention_limits retention;
	uint64_t buffer_bytes; /* room for the segments that wait for the disk */
	/* Whether to stop, as after SIGTERM, when the archive's folder is gone for good. */
	bool may_end_recording;
};

/* The settings of the helper process, which reads and indexes the profiled programs. */
struct helper_settings {
	const char *cache_path;
	uint64_t cache_bytes;
	const char *debuginfod_urls; /* NULL to download nothing */
};

enum lock_mode {
	LOCKS_OFF,
	LOCKS_ON,
	LOCKS_AUTO, /* trace for a while whenever the time spent in the kernel jumps */
};

#define DEFAULT_LOCK_BUDGET 250
#define NO_LOCK_BUDGET UINT32_MAX

struct lock_options {
	enum lock_mode mode;
	/* How many waits each CPU traces in a second. 0 fits the number to the tables' size. */
	uint32_t budget;
	/* How long LOCKS_AUTO traces, and how long it then rests. */
	int64_t armed_time, cooldown;
};

struct record_options {
	/* Where the samples go, and what each file says of its origin. */
	const char *dir;
	const struct file_owner *owner; /* the user who gets a new archive, or NULL for this one */
	bool stands_by; /* waits for another recorder to leave `dir`, in place of failing */
	json_t *labels;
	const char *host; /* NULL for the name that the kernel has */
	struct write_settings writing;
	/* If it is set, a child process runs it on the archive for as long as the recorder does. */
	void (*compact)(const char *dir);
	struct budget_limits budget;

	/* What is sampled, and how often. */
	string_vec events; /* the list of each -e flag; without any, cpu-clock is sampled */
	unsigned frequency;
	uint64_t period; /* events from one sample to the next, or 0 to go by the frequency */
	int64_t slice;	 /* the resolution of the samples' times */
	int64_t drain;	 /* how often samples are taken out of the kernel */
	int64_t vitals_interval; /* for all but CPU time */
	int64_t duration;	 /* 0 for no end */

	/* Which tasks are sampled. If none of these is set, all of the host's are. */
	u32_vec pids;
	const char *cgroup;
	char **command;
	/* False if the command only decides when to stop, as in `record -a -- sleep 5`. */
	bool command_is_scope;

	const char *counters; /* a list of events, or NULL for the default ones */
	bool exact_counters;
	bool frame_pointers_only;
	bool ask_jvms;
	const char *btf;   /* the kernel's types, for a kernel that has none of its own, or NULL */
	double wait_share; /* of one CPU, that recording waits may take; 0 records none */
	struct lock_options locks;
	struct helper_settings helper;

	/* 0 works the size out from the CPUs, the frequency and the drain interval. */
	uint32_t map_entries, ring_bytes;
};
