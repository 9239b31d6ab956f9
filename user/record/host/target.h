/* What a recording is of: the host, some processes, a cgroup, or a command that it starts. */
#pragma once

#include <signal.h>

#include "bpf/abi/sampler.h"
#include "record/host/cgroups.h"
#include "record/options.h"

struct target {
	const struct record_options *options;
	VEC(int) processes;	    /* a pidfd for each --pid that still runs */
	pid_t command;		    /* 0 unless it is running */
	int exit_status;	    /* the command's, as a shell would give it */
	bool has_ended;		    /* the command has exited, or every --pid has */
	bool is_nested_node;	    /* the host is a container, so only its cgroups are recorded */
	struct cgroup_place cgroup; /* only with --cgroup */
};

/*
 * Checks that the target exists, and sets the scope in the sampler's config. It starts nothing.
 * Returns 0, or logs an error and returns a negative errno. Close the target either way.
 */
int target_open(struct target *target, const struct record_options *options,
		struct sampler_config *config);
void target_close(struct target *target);

/*
 * Writes the scope as the archive's metadata has it, such as "pid 12,34" or "command make". A
 * command's arguments are left out, since they may hold secrets.
 */
void target_describe(const struct target *target, char *out, size_t size);

/* Returns the cgroup below which every task is recorded, or NULL for a command or PIDs. */
const char *target_cgroup_root(const struct target *target);

/* These return the status that a shell would give, after wait() or after an exec that failed. */
int exit_status_of(int wait_status);
int exit_status_of_failed_start(int error);

/*
 * Starts the command, if there is one, with that signal mask. Returns 0, or logs an error, sets the
 * exit status and returns a negative errno.
 */
int target_start(struct target *target, const sigset_t *signal_mask);

/* Reaps this process's children, and notes whether the target has ended. It never waits. */
void target_update(struct target *target);

/*
 * If the command still runs, this sends it the signal, unless that is 0, and waits a few seconds
 * for it to end. A command that outlasts the wait is left running, with a warning.
 */
void target_finish(struct target *target, int signal);
