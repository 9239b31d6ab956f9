/*
 * The recorder never opens a file that a profiled process controls. It sends a
 * request to the helper, which forks a job. The job opens what is needed, has a
 * confined child parse it, and replies with the descriptor of an index.
 */
#pragma once

#include "base/mem.h"
#include "bpf/abi/sampler.h"
#include "record/options.h"
#include "symbolizer/index/format.h"

enum job_kind {
	JOB_BINARY,
	JOB_INTERPRETER, /* a binary that may be one. No snapshot brings back a script's frames */
	JOB_VDSO,
	JOB_KERNEL,
	JOB_LIBRARIES, /* replies with a list of paths, one to a line */
	JOB_RUNTIME,
	JOB_DEBUG_INFO,
	JOB_DEBUG_WATCH, /* appends a debug_stamp to each listed JOB_DEBUG_INFO request */
	JOB_IDENTITY,
	JOB_PROGRAM_LINK,
	JOB_COPY,
	JOB_DISCOVER, /* writes a struct discovery to the list, and replies with the memory */
	JOB_READER,   /* answers the questions that come on the list, which is a socket */
	JOB_KIND_COUNT,
};

/* What a runtime passes to its job, and gets back. Only that runtime knows the layout. */
struct job_data {
	uint64_t words[8];
};

struct job_request {
	enum job_kind kind;
	uint64_t key; /* of the object; 0 asks for the key of the file at `path` */
	struct sighting sighting;
	struct elf_links links;
	enum runtime_id runtime;
	struct job_data data;
	uint64_t program, copy; /* keys */
	char command[COMM_SIZE];
	uint32_t list_length;
	char path[PATH_MAX];
};

struct job_reply {
	int error; /* -EINTR if the job or its parser was killed */
	uint64_t key;
	uint64_t debug_stamp; /* moves when a file comes or changes where a debug file could be */
	uint64_t copied_from;
	bool lacks_dwz;
	bool is_shared;	      /* the debug information holds in every root */
	struct job_data data; /* the request's, unless the job has changed it */
};
