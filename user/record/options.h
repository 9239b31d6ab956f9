/* What `flamelog record` was asked to do. */
#pragma once

#include "record/helper/protocol.h"
#include "record/loop/budget.h"
#include "record/loop/write_queue.h"

#define MAX_FREQUENCY 25000

enum lock_mode {
	LOCKS_OFF,
	LOCKS_ON,
	LOCKS_AUTO,
};

#define DEFAULT_LOCK_BUDGET 250
#define NO_LOCK_BUDGET UINT32_MAX

struct lock_options {
	enum lock_mode mode;
	uint32_t budget; /* traced waits a second on each CPU; 0 for as many as there is room for */
	int64_t armed_time, cooldown;
};

struct record_options {
	const char *dir;
	const struct owner *owner; /* of a new archive, or NULL */
	json_t *labels;
	const char *host; /* NULL for the kernel's name */
	struct write_settings writing;
	struct budget_limits budget;

	string_vec events; /* lists; cpu-clock if there is none */
	unsigned frequency;
	uint64_t period; /* 0 to go by the frequency */
	int64_t slice, drain;
	int64_t duration; /* 0 for no end */

	u32_vec pids;
	const char *cgroup;
	char **command;
	bool command_is_scope; /* else it only sets the end, as in `record -a -- sleep 5` */

	const char *counters; /* NULL for the default ones */
	bool exact_counters;
	bool frame_pointers_only;
	bool ask_jvms;
	struct lock_options locks;
	struct helper_settings helper;

	/* 0 sizes them from the CPUs, the frequency and the drain interval. */
	uint32_t map_entries, ring_bytes;
};
