/* Runs code in a child process that has given up what it does not need. */
#pragma once

#include <sys/resource.h>

#include "base/mem.h"

#define NOBODY 65534

void close_others(const int *keep, size_t keep_count);

void lower_limit(int resource, rlim_t value);

/* Drops all capabilities but that of reading any file, if this process has it. Sets errno. */
int keep_only_right_to_read(void);

/* Becomes that user, if this process may, and drops all capabilities. */
int drop_privileges(uid_t uid, gid_t gid);

/*
 * Leaves this process able to compute, and to use the descriptors in `keep`, and
 * nothing else: no files, sockets or processes, and bounded memory and CPU time.
 */
int confine(const int *keep, size_t keep_count, unsigned cpu_seconds);

/* Forks a child that dies with this process. The child gets 0. */
pid_t fork_child(void);

/* Ends a child with 0 or a negative errno, for wait_for_child() to return. */
_Noreturn void exit_child(int error);

/* A child that crashed or passed a limit gives -ENOEXEC, and one that was killed -EINTR. */
int wait_for_child(pid_t child);
