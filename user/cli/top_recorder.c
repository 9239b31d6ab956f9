#include "cli/top_recorder.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/log.h"

#define LOG_NAME "messages"
#define MAX_OPEN_FOLDERS 8

const char *top_recorder_cgroup(const struct selection *selection)
{
	const char *first = selection->cgroups.len == 1 ? selection->cgroups.at[0] : NULL;

	return first && !selection->pids.len && !strpbrk(first, "*?[") ? first : NULL;
}

static void add_scope(const struct selection *selection, struct buf *pids, string_vec *arguments)
{
	vec_each(pid, &selection->pids)
		buf_printf(pids, "%u,", *pid);
	if (pids->len) {
		vec_push(arguments, "--pid");
		vec_push(arguments, pids->at);
	} else if (top_recorder_cgroup(selection)) {
		vec_push(arguments, "--cgroup");
		vec_push(arguments, selection->cgroups.at[0]);
	}
}

/* This is the whole of the child process. It exits only if the exec fails. */
static _Noreturn void become_recorder(const char *folder, const struct selection *selection)
{
	const char *const fixed[] = { "flamelog", "record", "--drain", "1s", "--dir", folder };
	char *log_path = must_asprintf("%s/" LOG_NAME, folder);
	string_vec arguments = {};
	struct buf pids = {};

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		vec_push(&arguments, fixed[i]);
	add_scope(selection, &pids, &arguments);
	if (selection->event) {
		vec_push(&arguments, "--event");
		vec_push(&arguments, selection->event);
	}
	vec_push(&arguments, NULL);
	/* A new session keeps Ctrl-C away from the recorder, which `top` stops itself. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	dup2(open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
	execv("/proc/self/exe", (char **)arguments.at);
	_exit(EXIT_FAILURE);
}

bool top_recorder_start(struct top_recorder *recorder, const struct selection *selection)
{
	autofree char *folder = must_asprintf("%s/flamelog-top-XXXXXX", getenv("TMPDIR") ?: "/tmp");

	if (!mkdtemp(folder)) {
		log_error("cannot make %s: %m", folder);
		return false;
	}
	recorder->folder = must_strdup(folder);

	pid_t child = fork();

	if (!child)
		become_recorder(folder, selection);
	if (child < 0)
		log_error("cannot start a recorder: %m");
	recorder->pid = MAX(child, 0);
	return child > 0;
}

bool top_recorder_runs(struct top_recorder *recorder)
{
	if (recorder->pid && waitpid(recorder->pid, &recorder->status, WNOHANG))
		recorder->pid = 0;
	return recorder->pid;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

void top_recorder_stop(struct top_recorder *recorder)
{
	if (!recorder->folder)
		return;
	if (recorder->pid) {
		kill(recorder->pid, SIGTERM);
		TEMP_FAILURE_RETRY(waitpid(recorder->pid, NULL, 0));
	} else if (recorder->status) {
		autofree char *messages = read_text("%s/" LOG_NAME, recorder->folder);

		fprintf(stderr, "%s\n", messages ?: "");
	}
	nftw(recorder->folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
	free(recorder->folder);
}
