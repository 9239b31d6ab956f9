/*
 * Runs `flamelog record` as a child of `top`, for a host where no recorder is running. It writes to
 * a temporary folder, which is removed when it is stopped.
 */
#pragma once

#include "model/selection.h"

struct top_recorder {
	char *folder;
	pid_t pid; /* It is 0 once the child has ended. */
	int status;
};

/* Returns the one cgroup that a recorder for this selection would be limited to, or NULL. */
const char *top_recorder_cgroup(const struct selection *selection);

/*
 * Starts recording the selection's processes or cgroup, or else the whole host. Returns false after
 * logging why.
 */
bool top_recorder_start(struct top_recorder *recorder, const struct selection *selection);

/* Returns whether the child is still running, and sets `status` if it has just ended. */
bool top_recorder_runs(struct top_recorder *recorder);

/* Ends the child, prints its messages if it failed, and cleans up. A zeroed recorder is ignored. */
void top_recorder_stop(struct top_recorder *recorder);
