/*
 * The main loop of `top`. It keeps track of the time window and the page that are shown, and
 * changes them as keys are pressed.
 */
#pragma once

#include "model/selection.h"

struct browser_options {
	const struct selection *selection;
	const char *weight;
	int64_t window;
	int64_t end; /* The end of the first window, or 0 to follow the latest samples. */
	/* Returns false to end the loop. It is called a few times a second. */
	bool (*goes_on)(void *context);
	/* Finds out whether samples are still arriving. Returns 0 or SOURCE_FAILED. */
	int (*is_recording)(void *context, bool *is_recording);
	void *context;
};

/* Runs until the user quits. Returns 0, -ENOTTY for an unknown terminal, or SOURCE_FAILED. */
MUST_CHECK int browser_run(const struct browser_options *options);
