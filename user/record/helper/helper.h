/*
 * The recorder's side of the helper: queues jobs, limits how many run, and collects
 * replies. It replaces a helper that has died, and runs killed jobs again.
 */
#pragma once

#include <errno.h>

#include "base/clock.h"
#include "record/helper/protocol.h"

struct helper;
struct runtime_calls;

/* `fd` is the job's result, or -1. It is closed after the call. */
typedef void job_done(void *context, const struct job_request *request,
		      const struct job_reply *reply, int fd);

/* Call it before anything is loaded, so that the helper inherits nothing of value. */
int helper_start(const struct helper_settings *settings, const struct runtime_calls *runtimes,
		 struct helper **started);
void helper_stop(struct helper *helper);

/* Call it before the first job. From then on, the state has the helper's PID. */
int helper_attach(struct helper *helper, int identify_fd, struct sampler_state *state);

/* Returns the helper's PID, or 0 between one's death and the start of the next. */
pid_t helper_pid(const struct helper *helper);

/* Readable when helper_poll() has something to do. */
int helper_fd(const struct helper *helper);

/* `done` is called once, from helper_poll(), unless the helper is stopped first. */
void helper_submit(struct helper *helper, const struct job_request *request, job_done *done,
		   void *context);
/* The same for a request with a list, whose descriptor must stay open until `done`. */
void helper_submit_list(struct helper *helper, const struct job_request *request, int list,
			job_done *done, void *context);
void helper_poll(struct helper *helper);

/* Returns how many jobs of a kind wait or run. */
size_t helper_backlog(const struct helper *helper, enum job_kind kind);

/* Whether a job submitted by then, on the monotonic clock, is still worth waiting for. */
bool helper_is_busy(const struct helper *helper, int64_t submitted_by);

/* Whether the error is the file's fault, so that it would come again. */
static inline bool job_refused_input(int error)
{
	return error == -ENOEXEC || error == -EFBIG;
}

/*
 * Returns how long to wait after any other failure. It doubles with each, from two seconds to nine
 * hours.
 */
static inline int64_t job_retry_delay(unsigned earlier_failures)
{
	return 2 * SECOND << MIN(earlier_failures, 14);
}
