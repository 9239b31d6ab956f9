/* Follows the kernel's account of the processes and threads in scope. */
#pragma once

#include "base/idmap.h"
#include "bpf/abi/sampler.h"
#include "model/vitals.h"

/* Threads or processes as one listing had them, by their ID. */
struct task_list {
	struct dict ids;
	VEC(struct task_times) times;
};

struct task_watch {
	struct vitals *out;
	int iterator; /* a link of the `list_tasks` program */
	int64_t listed_at;
	struct task_list threads, processes;
	struct dict sampled, sampled_before; /* PIDs, of this minute and the last */
};

/* Returns a negative errno if tasks cannot be listed. The watch then stays silent. */
int task_watch_start(struct task_watch *watch, int program, struct vitals *out);
void task_watch_free(struct task_watch *watch);

/* However little the process runs, it gets points until the end of the next minute. */
void task_watch_note_sample(struct task_watch *watch, uint32_t pid);
void task_watch_end_minute(struct task_watch *watch);

/* `span` is the time since the last reading. */
void task_watch_read(struct task_watch *watch, struct time_span span);
