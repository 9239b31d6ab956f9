/* The recorder's side of the helper: queues jobs, limits how many run, and collects replies. */
#pragma once

#include "record/helper/protocol.h"

struct helper;

/* `fd` is the job's result, or -1. It is closed after the call. */
typedef void job_done(void *context, const struct job_request *request,
		      const struct job_reply *reply, int fd);

/* Call it before anything is loaded, so that the helper inherits nothing of value. */
int helper_start(const struct helper_settings *settings, struct helper **helper);
void helper_stop(struct helper *helper);

/* The helper needs the `identify` program before its first job. */
int helper_give_program(struct helper *helper, int identify_fd);

pid_t helper_pid(const struct helper *helper);

/* Readable when helper_poll() has a reply to collect. */
int helper_fd(const struct helper *helper);

/* `done` is called once, from helper_poll(), unless the helper is stopped first. */
void helper_submit(struct helper *helper, const struct job_request *request, job_done *done,
		   void *context);
void helper_poll(struct helper *helper);

/* Whether a job submitted by then, on the monotonic clock, is still worth waiting for. */
bool helper_is_busy(const struct helper *helper, int64_t submitted_by);
