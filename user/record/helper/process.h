/* The helper's own process: how it is started, and its loop, which forks a job for each request. */
#pragma once

#include "record/helper/jobs.h"

/* For a recorder that has no thread yet and has loaded nothing. Returns the socket to it. */
int helper_process_fork(const struct runtime_calls *runtimes, pid_t *pid);

/*
 * For a recorder at work. The program is executed anew, so the helper inherits nothing
 * of value. `*pid` is set before the helper runs. Returns the socket to it.
 */
int helper_process_spawn(pid_t *pid);

/* The helper needs its settings and the `identify` program before its first job. */
int helper_process_greet(int socket, const struct helper_settings *settings, int identify);

/* main() runs this if argv[0] is HELPER_NAME. */
_Noreturn void helper_main(const struct runtime_calls *runtimes);
