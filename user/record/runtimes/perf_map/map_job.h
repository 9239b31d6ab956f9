/*
 * Indexes what a process has added to /tmp/perf-PID.map since the last job. The
 * file is opened with no more rights than the process's own user has.
 */
#pragma once

#include "base/clock.h"
#include "record/helper/jobs.h"
#include "record/runtimes/perf_map/jit_process.h"

/* A file's times come from a clock that moves only at a tick, so they are early by up to this. */
#define FILE_TIME_LAG (20 * MILLISECOND)

/* The data of the job's request and reply. */
union map_job {
	struct job_data data;
	struct {
		struct jit_state state;
		bool asks_jvm;	  /* to write its map first */
		bool starts_over; /* reads the map anew, as far as it has been read before */
		bool is_whole;	  /* in the reply: this index replaces the earlier ones */
	};
};

_Static_assert(sizeof(union map_job) == sizeof(struct job_data), "it fits in a request");

job_function run_map_job;
