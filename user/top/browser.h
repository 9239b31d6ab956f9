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
	bool (*is_recording)(void *context);
	void *context;
};

/* Runs until the user quits. False if the terminal cannot be used. */
bool browser_run(const struct browser_options *options);
