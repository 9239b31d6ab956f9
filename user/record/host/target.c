#include "record/host/target.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/log.h"
#include "base/system/pidfd.h"
#include "base/text.h"
#include "model/metadata.h"

#define FINISH_MILLISECONDS 5000
/* These are the statuses that a shell uses. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNALLED 128

static int open_processes(struct target *target, struct sampler_config *config)
{
	const u32_vec *pids = &target->options->pids;

	for (size_t i = 0; i < pids->len; i++) {
		int process = pidfd_of((pid_t)pids->at[i]);

		if (process < 0)
			return fail(errno,
				    errno == ESRCH ? "there is no process %u"
						   : "%u is a thread. Give --pid its process, and "
						     "select the thread later with --tid",
				    pids->at[i]);
		vec_push(&target->processes, process);
		config->scope_pids[i] = pids->at[i];
	}
	return 0;
}

static int choose_scope(struct target *target, struct sampler_config *config)
{
	const struct record_options *options = target->options;

	if (options->command_is_scope) {
		config->scope = SCOPE_DESCENDANTS;
		return prctl(PR_SET_CHILD_SUBREAPER, 1)
			       ? fail(errno, "cannot adopt the command's orphans: %m")
			       : 0;
	}
	if (options->pids.len) {
		config->scope = SCOPE_PIDS;
		return open_processes(target, config);
	}
	if (options->cgroup) {
		if (cgroup_resolve(options->cgroup, &target->cgroup))
			return -ENOENT;
		config->scope = SCOPE_CGROUP;
		config->cgroup_hierarchy = target->cgroup.hierarchy;
		config->scope_cgroup = target->cgroup.id;
	}
	return 0;
}

int target_open(struct target *target, const struct record_options *options,
		struct sampler_config *config)
{
	*target = (struct target){ .options = options };
	config->cgroup_hierarchy = cgroup_cpu_hierarchy();
	config->recorder_pid = getpid();

	int error = choose_scope(target, config);

	config->node_cgroup = cgroup_of_node(config->cgroup_hierarchy);
	/* What runs outside such a node cannot be named from within, and may be another node. */
	if (config->node_cgroup && config->scope == SCOPE_HOST) {
		target->is_nested_node = true;
		config->scope = SCOPE_CGROUP;
		config->scope_cgroup = config->node_cgroup;
	}
	return error;
}

void target_close(struct target *target)
{
	vec_each(process, &target->processes)
		close(*process);
	vec_free(&target->processes);
}

void target_describe(const struct target *target, char *out, size_t size)
{
	const struct record_options *options = target->options;
	autobuf struct buf text = {};

	if (options->command_is_scope)
		buf_printf(&text, "command %s", basename(options->command[0]));
	else if (options->cgroup || target->is_nested_node)
		buf_printf(&text, "cgroup %s", options->cgroup ?: "/");
	vec_each(pid, &options->pids)
		buf_printf(&text, "%s%u", text.len ? "," : "pid ", *pid);
	text_escape(out, size, text.at ?: WHOLE_HOST_SCOPE, text.len ?: strlen(WHOLE_HOST_SCOPE));
}

const char *target_cgroup_root(const struct target *target)
{
	const struct record_options *options = target->options;

	return options->cgroup					? target->cgroup.path
	       : options->command_is_scope || options->pids.len ? NULL
								: "/";
}

int exit_status_of(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
				      : EXIT_SIGNALLED + WTERMSIG(wait_status);
}

int exit_status_of_failed_start(int error)
{
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int target_start(struct target *target, const sigset_t *signal_mask)
{
	char **command = target->options->command;
	posix_spawnattr_t attributes;

	if (!command)
		return 0;
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, signal_mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

	int error = posix_spawnp(&target->command, command[0], NULL, &attributes, command, environ);

	posix_spawnattr_destroy(&attributes);
	if (!error)
		return 0;
	target->command = 0;
	target->exit_status = exit_status_of_failed_start(error);
	return fail(error, "cannot run %s: %s", command[0], strerror(error));
}

static bool wait_for_exit(int process, int milliseconds)
{
	return poll(&(struct pollfd){ process, POLLIN }, 1, milliseconds) > 0;
}

void target_update(struct target *target)
{
	size_t kept = 0;
	int status;

	for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (child != target->command)
			continue;
		target->exit_status = exit_status_of(status);
		target->command = 0;
		target->has_ended = true;
	}
	vec_each(process, &target->processes) {
		if (wait_for_exit(*process, 0))
			close(*process);
		else
			target->processes.at[kept++] = *process;
	}
	target->has_ended |= target->processes.len && !kept;
	target->processes.len = kept;
}

void target_finish(struct target *target, int signal)
{
	if (!target->command)
		return;

	autoclose int process = pidfd_of(target->command);

	if (signal)
		kill(target->command, signal);
	if (!wait_for_exit(process, FINISH_MILLISECONDS))
		log_warning("the command (PID %d) has not ended, and is left running",
			    target->command);
	target_update(target);
}
