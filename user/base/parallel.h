/* Work on all cores, with its results in order. */
#pragma once

#include "base/mem.h"

struct parallel_work {
	size_t count;
	/* On any thread. It runs only a few numbers ahead of `take`, which bounds memory. */
	void *(*make)(void *context, size_t number);
	/* On the calling thread, from number 0 up. */
	void (*take)(void *context, size_t number, void *made);
	void *context;
};

/* How many it makes at once, at most. */
size_t parallel_width(void);

void parallel_run(const struct parallel_work *work);
