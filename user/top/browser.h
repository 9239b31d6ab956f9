/* Where `top` is, in time and among its pages, and what each key does to that. */
#pragma once

#include "model/selection.h"

struct browser_options {
	const struct selection *selection;
	const char *weight;
	int64_t window;
	int64_t end; /* of the first window; 0 to follow the latest samples */
	/* Whether to go on. It is asked a few times a second. */
	bool (*goes_on)(void *context);
	/* Returns 0 or SOURCE_FAILED. */
	int (*is_recording)(void *context, bool *is_recording);
	void *context;
};

/* Runs until the user quits. Returns 0, -ENOTTY for an unknown terminal, or SOURCE_FAILED. */
MUST_CHECK int browser_run(const struct browser_options *options);
