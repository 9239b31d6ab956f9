/* Records until the target ends, the time is up or a signal comes. */
#pragma once

#include "model/metadata.h"
#include "record/options.h"

struct record_result {
	int exit_status;
	struct time_span span; /* empty if sampling never started */
	uint64_t stored, lost, cut, bytes;
	bool is_budget_too_small;
};

/* Logs its errors. */
struct record_result record(const struct record_options *options);
