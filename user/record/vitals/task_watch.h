/*
 * Records the vitals of the processes and threads in scope: their CPU time, run-queue wait and
 * migrations, by the kernel's own account. A BPF task iterator lists them all in one read.
 */
#pragma once

#include "base/idmap.h"
#include "bpf/abi/sampler.h"
#include "model/vitals.h"

/* The threads or the processes of one listing. `ids` gives the place of each in `times`. */
struct task_list {
	struct dict ids;
	VEC(struct task_times) times;
};

struct task_watch {
	struct vitals *out;
	int iterator; /* a link of the `list_tasks` program */
	int64_t listed_at;
	struct task_list threads, processes;
	struct dict sampled, sampled_before; /* the PIDs sampled in this minute, and in the last */
};

/* Returns 0, or a negative errno if tasks cannot be listed. The watch then adds no points. */
int task_watch_start(struct task_watch *watch, int program, struct vitals *out);
void task_watch_free(struct task_watch *watch);

/*
 * A process that was sampled gets points until the end of the next minute, however little it runs.
 */
void task_watch_note_sample(struct task_watch *watch, uint32_t pid);

/* Call it once a minute, so that those processes are forgotten again. */
void task_watch_end_minute(struct task_watch *watch);

/* Lists the tasks, and adds points over `span`, which is the time since the last reading. */
void task_watch_read(struct task_watch *watch, struct time_span span);
