/* Runs numbered tasks on all cores, and hands their results to the calling thread in order. */
#pragma once

#include "base/mem.h"

struct parallel_work {
	size_t count; /* the tasks are numbered from 0 to count - 1 */
	/* Does one task, on any thread. It stays only a few tasks ahead, which bounds memory. */
	void *(*produce)(void *context, size_t number);
	/* Receives each task's result on the calling thread, in the order of their numbers. */
	void (*consume)(void *context, size_t number, void *result);
	void *context;
	size_t most_workers; /* each holds a result in memory; 0 is no limit */
};

/* Returns the most tasks that run at once. */
size_t parallel_width(void);

/* Returns when every result has been consumed. If no thread can start, it does the tasks itself. */
void parallel_run(const struct parallel_work *work);
