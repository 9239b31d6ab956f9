#include "record/helper/helper.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "record/helper/jobs.h"

/* Each kind has its own places, so that slow debug files never hold up unwind tables. */
static const struct {
	const char *name;
	unsigned places;
	int64_t patience;
} limits[JOB_KIND_COUNT] = {
	[JOB_BINARY] = { "binary", 4, 10 * SECOND },
	[JOB_VDSO] = { "vdso", 1, 10 * SECOND },
	[JOB_KERNEL] = { "kallsyms", 1, 30 * SECOND },
	[JOB_LIBRARIES] = { "libraries", 1, 10 * SECOND },
	[JOB_PERF_MAP] = { "perf map", 2, 5 * SECOND },
	[JOB_DEBUG_INFO] = { "debug info", 2, 3 * SECOND },
	[JOB_IDENTITY] = { "identity", 2, 3 * SECOND },
};

struct job {
	struct job_request request;
	job_done *done;
	void *context;
	int64_t submitted, started;
	int socket; /* -1 while it waits */
};

struct helper {
	pid_t pid;
	int socket, epoll;
	VEC(struct job *) jobs;
	unsigned running[JOB_KIND_COUNT];
	bool is_failing;
};

/* Jobs are waited for, not ignored, so that their CPU time counts as the recorder's. */
static void reap_jobs(int signal)
{
	int saved_errno = errno;

	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	errno = saved_errno;
}

/* The helper's main loop. It ends when the recorder closes the socket, or dies. */
static _Noreturn void serve(const struct helper_settings *settings, int socket)
{
	struct job_context context = { .settings = settings };
	struct job_request request;
	int reply_socket;
	char nothing;

	/* Signals meant for the recorder must not stop the jobs of its last drain. */
	setpgid(0, 0);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGTTOU, SIG_IGN);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = reap_jobs, .sa_flags = SA_RESTART },
		  NULL);
	prctl(PR_SET_NAME, "flamelog-helper");
	if (receive_message(socket, &nothing, sizeof(nothing), &context.identify))
		_exit(EXIT_SUCCESS);
	index_cache_open(&context.cache, settings->cache_path, settings->cache_bytes);

	while (!receive_message(socket, &request, sizeof(request), &reply_socket)) {
		if (!fork()) {
			close(socket);
			job_main(&context, &request, reply_socket);
		}
		close(reply_socket);
	}
	_exit(EXIT_SUCCESS);
}

int helper_start(const struct helper_settings *settings, struct helper **helper)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return fail(errno, "cannot start the indexing helper: %m");

	autoclose int ours = sockets[0], theirs = sockets[1];
	pid_t pid = fork();

	if (!pid) {
		close(ours);
		serve(settings, theirs);
	}

	/* A helper that hangs must not hold up a drain. */
	int epoll = pid < 0 || fcntl(ours, F_SETFL, O_NONBLOCK) ? -1 : epoll_create1(EPOLL_CLOEXEC);

	if (epoll < 0)
		return fail(errno, "cannot start the indexing helper: %m");
	*helper = must_calloc(1, sizeof(**helper));
	**helper = (struct helper){ .pid = pid, .socket = take_fd(&ours), .epoll = epoll };
	return 0;
}

void helper_stop(struct helper *helper)
{
	if (!helper)
		return;
	vec_each(job, &helper->jobs) {
		close_at(&(*job)->socket);
		free(*job);
	}
	close(helper->socket);
	close(helper->epoll);
	waitpid(helper->pid, NULL, 0);
	vec_free(&helper->jobs);
	free(helper);
}

int helper_give_program(struct helper *helper, int identify_fd)
{
	int error = send_message(helper->socket, "", 1, identify_fd);

	return error ? fail(-error, "the indexing helper has died: %s", strerror(-error)) : 0;
}

pid_t helper_pid(const struct helper *helper)
{
	return helper->pid;
}

int helper_fd(const struct helper *helper)
{
	return helper->epoll;
}

/* If the request cannot be sent, its socket reads as closed, like that of a job that died. */
static void start_job(struct helper *helper, struct job *job)
{
	int sockets[2];

	if (helper->running[job->request.kind] >= limits[job->request.kind].places ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, sockets))
		return;

	int error = send_message(helper->socket, &job->request, sizeof(job->request), sockets[1]);

	if (error && !helper->is_failing)
		log_warning("the indexing helper does not answer, so new programs get no names or "
			    "stacks. Restart the recorder");
	helper->is_failing = error;
	close(sockets[1]);
	job->socket = sockets[0];
	job->started = monotonic_now();
	helper->running[job->request.kind]++;
	epoll_ctl(helper->epoll, EPOLL_CTL_ADD, job->socket,
		  &(struct epoll_event){ .events = EPOLLIN });
}

void helper_submit(struct helper *helper, const struct job_request *request, job_done *done,
		   void *context)
{
	struct job *job = must_calloc(1, sizeof(*job));

	*job = (struct job){ *request, done, context, monotonic_now(), .socket = -1 };
	vec_push(&helper->jobs, job);
	start_job(helper, job);
}

/* True if the job is over. One that hangs in the kernel past its time is left there. */
static bool collect(struct helper *helper, struct job *job)
{
	struct job_reply reply;
	autoclose int result = -1;
	int error = receive_message(job->socket, &reply, sizeof(reply), &result);
	int64_t age = monotonic_now() - job->started;

	if (error == -EAGAIN && age < (job_seconds(job->request.kind) + 1) * SECOND)
		return false;
	if (error)
		reply = (struct job_reply){ .error = -ETIMEDOUT,
					    .key = job->request.key,
					    .jit = job->request.jit };
	log_debug("job %s %s took %ld ms: %s", limits[job->request.kind].name, job->request.path,
		  age / MILLISECOND, strerror(-reply.error));
	epoll_ctl(helper->epoll, EPOLL_CTL_DEL, job->socket, NULL);
	close(job->socket);
	helper->running[job->request.kind]--;
	job->done(job->context, &job->request, &reply, result);
	return true;
}

void helper_poll(struct helper *helper)
{
	size_t kept = 0;

	/* Callbacks add jobs, so the array may move. */
	for (size_t i = 0; i < helper->jobs.len; i++) {
		struct job *job = helper->jobs.at[i];

		if (job->socket >= 0 && collect(helper, job))
			free(job);
		else
			helper->jobs.at[kept++] = job;
	}
	helper->jobs.len = kept;
	vec_each(job, &helper->jobs)
		if ((*job)->socket < 0)
			start_job(helper, *job);
}

bool helper_is_busy(const struct helper *helper, int64_t submitted_by)
{
	int64_t now = monotonic_now();

	vec_each(job, &helper->jobs)
		if ((*job)->submitted <= submitted_by &&
		    now - (*job)->submitted < limits[(*job)->request.kind].patience)
			return true;
	return false;
}
