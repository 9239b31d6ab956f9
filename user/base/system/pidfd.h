/*
 * Descriptors that stand for one process, even after its PID has been given to another. glibc
 * wraps these system calls only from version 2.36.
 */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

/* Returns a descriptor that becomes readable when the process ends, or -1 with errno set. */
static inline int pidfd_of(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* Sends a signal to the process. Returns 0, or -1 with errno set. */
static inline int pidfd_kill(int pidfd, int signal)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, signal, NULL, 0);
}
