/* The jobs. Each runs in a process of its own, and returns a descriptor or a negative errno. */
#pragma once

#include "record/helper/index_cache.h"
#include "record/helper/protocol.h"
#include "record/reader/reader.h"

/* Opening can hang on NFS or FUSE, and must not hold a place for long. */
#define JOB_OPEN_SECONDS 5

struct job_context {
	const struct helper_settings *settings;
	const struct runtime_calls *runtimes;
	struct index_cache cache;
	int identify; /* the BPF program */
	int list;     /* of a request that has one */
	int reply_socket;
};

/* How long a job may take, by the wall clock. */
int job_seconds(enum job_kind kind);

_Noreturn void job_main(struct job_context *context, const struct job_request *request,
			int reply_socket);

typedef int job_function(const struct job_context *context, const struct job_request *request,
			 struct job_reply *reply);

/* The helper knows no runtime. Whoever starts it passes these in. */
struct runtime_calls {
	int (*parse_binary)(const struct input inputs[MAX_PARSER_INPUTS], int out);
	job_function *run_job;
	reader_finder *reader_of;
};

job_function job_copy, job_debug_info, job_debug_watch, job_identity, job_libraries,
	job_program_link;
