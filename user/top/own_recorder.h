/* A recorder that `top` starts for itself, into a folder that goes when it ends. */
#pragma once

#include "model/selection.h"

struct own_recorder {
	char *folder;
	pid_t pid; /* 0 once it has ended */
	int status;
};

/* The cgroup that it would record, or NULL. */
const char *own_recorder_cgroup(const struct selection *selection);

/* It records the selection's processes or cgroup, or else the host. Logs its errors. */
bool own_recorder_start(struct own_recorder *recorder, const struct selection *selection);
bool own_recorder_runs(struct own_recorder *recorder);

/* Shows its messages if it failed. Does nothing to one that is all zeroes. */
void own_recorder_stop(struct own_recorder *recorder);
