/*
 * Child processes, and the ways in which one gives up what it does not need. Untrusted files are
 * parsed in such a child, so that a fault in a parser can harm neither the host nor the parent:
 *
 *	pid_t child = fork_child();
 *
 *	if (!child)
 *		exit_child(confine(&out, 1, seconds) ?: parse(input, out));
 *	error = wait_for_child(child);
 */
#pragma once

#include <sys/resource.h>

#include "base/mem.h"

/* The ID of the user and the group that own nothing. */
#define NOBODY 65534

/* Closes every descriptor that is not in `keep`, including the standard three. */
void close_others(const int *keep, size_t keep_count);

/* Sets a resource's soft and hard limits to `value`, or to the hard limit if that is lower. */
void lower_limit(int resource, rlim_t value);

/*
 * Drops every capability except CAP_DAC_READ_SEARCH, which lets a process read any file.
 * Returns 0, or -1 with errno set.
 */
int keep_only_right_to_read(void);

/*
 * Switches to that user and group, and drops all capabilities. A process that is not root keeps
 * its user if it may not switch. Returns 0 or -EPERM.
 */
int drop_privileges(uid_t uid, gid_t gid);

/*
 * Leaves this process able only to compute and to use the descriptors in `keep`. It can no longer
 * open files or sockets or start processes, and its memory and CPU time are limited.
 * Returns 0 or a negative errno.
 */
int confine(const int *keep, size_t keep_count, unsigned cpu_seconds);
/* The same, but it can also take descriptors from its sockets, read the clock and set a timer. */
int confine_server(const int *keep, size_t keep_count, unsigned cpu_seconds);

/* Works like fork(), but the child is killed when its parent ends. */
pid_t fork_child(void);

/* Ends a child of fork_child(). `error` is 0 or a negative errno, and the parent receives it. */
_Noreturn void exit_child(int error);

/*
 * Waits for a child to end, and returns what it passed to exit_child(). Otherwise it returns:
 *	-ENOEXEC if the child crashed or exceeded a limit, as it would again on the same input;
 *	-EINTR if something else killed the child;
 *	-EAGAIN if `child` is negative because the fork failed, or if the wait failed.
 */
int wait_for_child(pid_t child);
