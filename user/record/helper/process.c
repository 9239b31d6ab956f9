#include "record/helper/process.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/confine.h"
#include "base/io.h"
#include "record/kernel/identify.h"

#define HELPER_SOCKET 3
#define SPAWN_STACK_BYTES (64U << 10)

/* The URLs can hold passwords, so the settings do not travel as arguments. */
struct greeting {
	uint64_t cache_bytes;
	char cache_path[PATH_MAX];
	char debuginfod_urls[4 * PATH_MAX];
};

int helper_process_greet(int socket, const struct helper_settings *settings, int identify)
{
	struct greeting greeting = { settings->cache_bytes };
	const char *urls = settings->debuginfod_urls ?: "";

	if (!memccpy(greeting.cache_path, settings->cache_path, 0, sizeof(greeting.cache_path)) ||
	    !memccpy(greeting.debuginfod_urls, urls, 0, sizeof(greeting.debuginfod_urls)))
		return -ENAMETOOLONG;
	return send_message(socket, &greeting, sizeof(greeting), identify);
}

/* Anyone can run this program, but only a recorder has the right to load such a BPF program. */
static bool comes_from_recorder(int identify)
{
	struct bpf_prog_info info = {};

	return !bpf_obj_get_info_by_fd(identify, &info, &(__u32){ sizeof(info) }) &&
	       info.type == BPF_PROG_TYPE_RAW_TRACEPOINT &&
	       identify_self(identify, ASK_PID_NAMESPACE, NULL);
}

/* Jobs are waited for, not ignored, so that their CPU time counts as the recorder's. */
static void reap_jobs(int signal)
{
	int saved_errno = errno;

	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	errno = saved_errno;
}

static void set_signals(void)
{
	sigset_t none;

	/* Signals meant for the recorder must not stop the jobs of its last drain. */
	setpgid(0, 0);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = reap_jobs, .sa_flags = SA_RESTART },
		  NULL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* It ends when the recorder closes the socket, or dies. */
static _Noreturn void serve(const struct runtime_calls *runtimes, int socket)
{
	struct helper_settings settings;
	struct job_context context = { .settings = &settings, .runtimes = runtimes };
	struct greeting greeting;
	struct job_request request;
	int reply_socket;

	prctl(PR_SET_NAME, HELPER_NAME);
	set_signals();
	if (receive_message(socket, &greeting, sizeof(greeting), &context.identify) ||
	    !comes_from_recorder(context.identify))
		_exit(EXIT_FAILURE);
	settings = (struct helper_settings){ greeting.cache_path, greeting.cache_bytes,
					     *greeting.debuginfod_urls ? greeting.debuginfod_urls
								       : NULL };
	index_cache_open(&context.cache, settings.cache_path, settings.cache_bytes);

	while (!receive_message(socket, &request, sizeof(request), &reply_socket)) {
		if (!fork()) {
			close(socket);
			job_main(&context, &request, reply_socket);
		}
		close(reply_socket);
	}
	_exit(EXIT_SUCCESS);
}

void helper_main(const struct runtime_calls *runtimes)
{
	serve(runtimes, HELPER_SOCKET);
}

/* A helper that hangs must not hold up a drain, so the recorder's end never blocks. */
static int open_sockets(int *ours, int *theirs)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -errno;
	*ours = sockets[0];
	*theirs = sockets[1];
	return fcntl(*ours, F_SETFL, O_NONBLOCK) ? -errno : 0;
}

int helper_process_fork(const struct runtime_calls *runtimes, pid_t *pid)
{
	autoclose int ours = -1, theirs = -1;
	int error = open_sockets(&ours, &theirs);

	if (error)
		return error;
	*pid = fork();
	if (!*pid) {
		close(ours);
		serve(runtimes, theirs);
	}
	return *pid < 0 ? -errno : take_fd(&ours);
}

/* It shares the recorder's memory until the exec, so it makes system calls only. */
static int become_helper(void *socket)
{
	if (dup2(*(int *)socket, HELPER_SOCKET) < 0 || fcntl(HELPER_SOCKET, F_SETFD, 0))
		return EXIT_FAILURE;
	close_others((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, HELPER_SOCKET }, 4);
	/* This is still the running program after an upgrade has replaced its file. */
	execv("/proc/self/exe", (char *[]){ HELPER_NAME, NULL });
	return EXIT_FAILURE;
}

/* posix_spawn() would tell the PID only after the child had run, and could have been sampled. */
int helper_process_spawn(pid_t *pid)
{
	autofree char *stack = must_malloc(SPAWN_STACK_BYTES);
	autoclose int ours = -1, theirs = -1;
	int error = open_sockets(&ours, &theirs);

	if (error)
		return error;
	if (clone(become_helper, stack + SPAWN_STACK_BYTES,
		  CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD, &theirs, pid) < 0)
		return -errno;
	return take_fd(&ours);
}
