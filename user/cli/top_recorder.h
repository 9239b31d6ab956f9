/* A recorder that `top` starts for itself, into a folder that goes when it ends. */
#pragma once

#include "model/selection.h"

struct top_recorder {
	char *folder;
	pid_t pid; /* 0 once it has ended */
	int status;
};

/* The cgroup that it would record, or NULL. */
const char *top_recorder_cgroup(const struct selection *selection);

/* It records the selection's processes or cgroup, or else the host. Logs its errors. */
bool top_recorder_start(struct top_recorder *recorder, const struct selection *selection);
bool top_recorder_runs(struct top_recorder *recorder);

/* Shows its messages if it failed. Does nothing to one that is all zeroes. */
void top_recorder_stop(struct top_recorder *recorder);
