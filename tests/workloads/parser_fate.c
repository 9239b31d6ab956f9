/*
 * Preloaded into the recorder. While the file `fate` exists, each parser sends itself
 * the signal whose number is in it, or computes for ever if that is 0.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A parser calls this as it gives up its rights. */
int setgroups(size_t count, const gid_t *groups)
{
	FILE *fate = fopen("fate", "re");
	char number[8];

	if (fate && fgets(number, sizeof(number), fate)) {
		int signal = (int)strtol(number, NULL, 10);

		/* Signal 0 does nothing. */
		while (!raise(signal) && !signal)
			;
	}
	return (int)syscall(SYS_setgroups, count, groups);
}
