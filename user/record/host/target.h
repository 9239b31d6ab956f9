/* What a recording is of: the host, some processes, a cgroup, or a command that it starts. */
#pragma once

#include <signal.h>

#include "bpf/abi/sampler.h"
#include "record/host/cgroups.h"
#include "record/options.h"

struct target {
	const struct record_options *options;
	VEC(int) processes; /* a pidfd for each --pid that still runs */
	pid_t command;	    /* 0 unless it is running */
	int exit_status;
	bool has_ended;
	struct cgroup_place cgroup;
};

/* Checks that the target exists, and sets the sampler's scope. Logs its errors. */
int target_open(struct target *target, const struct record_options *options,
		struct sampler_config *config);
void target_close(struct target *target);

/* For the archive's metadata. It has none of a command's arguments. */
void target_describe(const struct target *target, char *out, size_t size);

/* The cgroup below which everything is recorded, or NULL. */
const char *target_cgroup_root(const struct target *target);

/* As a shell would give them, from wait()'s status and from the errno of an exec. */
int exit_status_of(int wait_status);
int exit_status_of_failed_start(int error);

/* Starts the command, if there is one. */
int target_start(struct target *target, const sigset_t *signal_mask);

/* Reaps children, and notes whether the target has ended. */
void target_update(struct target *target);

/* Sends a command that still runs the signal, unless that is 0, and gives it a moment to end. */
void target_finish(struct target *target, int signal);
