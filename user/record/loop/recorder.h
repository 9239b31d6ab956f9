/* The recorder, as the `record` command calls it. */
#pragma once

#include "model/metadata.h"
#include "record/options.h"

struct record_result {
	int exit_status;
	struct time_span span;	  /* empty if sampling never started */
	uint64_t stored, lost;	  /* samples */
	uint64_t cut;		  /* stored samples whose stack is incomplete */
	uint64_t bytes;		  /* of the files that were finished */
	bool is_budget_too_small; /* --max-memory left no room to start */
};

/*
 * Records until the target ends, the time is up or a signal comes. It logs its errors. The result
 * has the status to exit with, which is the command's own if that failed.
 */
struct record_result record(const struct record_options *options);
