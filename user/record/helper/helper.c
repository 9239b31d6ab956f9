#include "record/helper/helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "record/helper/jobs.h"
#include "record/helper/process.h"

#define FIRST_RESTART_DELAY (100 * MILLISECOND)
#define MAX_RESTART_DELAY (30 * SECOND)
/* A job that was killed is run again this often, before its owner hears of it. */
#define QUICK_RETRIES 2
#define FIRST_RETRY_DELAY (100 * MILLISECOND)

/* Each kind has its own places, so that slow debug files never hold up unwind tables. */
static const struct {
	const char *name;
	unsigned places;
	int64_t patience;
} limits[JOB_KIND_COUNT] = {
	[JOB_BINARY] = { "binary", 4, 10 * SECOND },
	[JOB_INTERPRETER] = { "interpreter", 4, 10 * SECOND },
	[JOB_VDSO] = { "vdso", 1, 10 * SECOND },
	[JOB_KERNEL] = { "kallsyms", 1, 30 * SECOND },
	[JOB_LIBRARIES] = { "libraries", 1, 10 * SECOND },
	[JOB_RUNTIME] = { "runtime", 2, 5 * SECOND },
	[JOB_DEBUG_INFO] = { "debug info", 2, 3 * SECOND },
	[JOB_DEBUG_WATCH] = { "debug watch", 1, 0 },
	[JOB_IDENTITY] = { "identity", 2, 3 * SECOND },
	[JOB_PROGRAM_LINK] = { "program link", 2, 3 * SECOND },
	[JOB_COPY] = { "copy", 1, 0 },
	[JOB_DISCOVER] = { "discover", 2, 0 },
	[JOB_READER] = { "reader", 4, 0 },
};

struct job {
	struct job_request request;
	int list; /* or -1 */
	job_done *done;
	void *context;
	int64_t submitted, started, not_before;
	unsigned attempts;
	pid_t helper; /* the one that it was sent to */
	int socket;   /* -1 while it waits */
};

struct helper {
	const struct helper_settings *settings;
	pid_t pid;  /* 0 while there is none */
	int socket; /* -1 while there is none */
	int epoll, timer;
	int identify;
	struct sampler_state *state;
	int64_t started_at, restart_at, restart_delay, timer_at;
	VEC(struct job *) jobs;
	unsigned running[JOB_KIND_COUNT], backlog[JOB_KIND_COUNT];
};

static void watch(struct helper *helper, int fd)
{
	epoll_ctl(helper->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static void close_watched(struct helper *helper, int *fd)
{
	epoll_ctl(helper->epoll, EPOLL_CTL_DEL, *fd, NULL);
	close_at(fd);
}

int helper_start(const struct helper_settings *settings, const struct runtime_calls *runtimes,
		 struct helper **started)
{
	struct helper *helper = *started = must_calloc(1, sizeof(*helper));

	helper->settings = settings;
	helper->socket = helper_process_fork(runtimes, &helper->pid);
	helper->epoll = epoll_create1(EPOLL_CLOEXEC);
	helper->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (helper->socket < 0 || helper->epoll < 0 || helper->timer < 0)
		return fail(errno, "cannot start the indexing helper: %m");
	helper->started_at = monotonic_now();
	watch(helper, helper->socket);
	watch(helper, helper->timer);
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
	close_at(&helper->socket);
	close_at(&helper->epoll);
	close_at(&helper->timer);
	if (helper->pid > 0)
		waitpid(helper->pid, NULL, 0);
	vec_free(&helper->jobs);
	free(helper);
}

int helper_attach(struct helper *helper, int identify_fd, struct sampler_state *state)
{
	int error = helper_process_greet(helper->socket, helper->settings, identify_fd);

	helper->identify = identify_fd;
	helper->state = state;
	state->helper_pid = helper->pid;
	if (error == -ENAMETOOLONG)
		return fail(-error, "the value of --cache or --debuginfod is too long");
	/* A helper that has died already is replaced like any other. */
	return error && error != -EPIPE
		       ? fail(-error, "cannot reach the indexing helper: %s", strerror(-error))
		       : 0;
}

/* The first restart comes at once. If the helper keeps dying, each waits twice as long. */
static void plan_restart(struct helper *helper)
{
	int64_t now = monotonic_now();

	if (now - helper->started_at > MAX_RESTART_DELAY)
		helper->restart_delay = 0;
	helper->restart_at = now + helper->restart_delay;
	helper->restart_delay =
		MIN(2 * helper->restart_delay ?: FIRST_RESTART_DELAY, MAX_RESTART_DELAY);
}

/* The recorder's main loop reaps it, as it does every child. */
static void give_up_helper(struct helper *helper, const char *why)
{
	log_warning("the indexing helper %s, and is started again", why);
	close_watched(helper, &helper->socket);
	helper->state->helper_pid = helper->pid = 0;
	plan_restart(helper);
}

static void restart(struct helper *helper)
{
	int socket = helper_process_spawn(&helper->state->helper_pid);

	helper->started_at = monotonic_now();
	if (socket < 0) {
		log_warning("cannot start the indexing helper, and will try again: %s",
			    strerror(-socket));
		plan_restart(helper);
		return;
	}
	helper->socket = socket;
	helper->pid = helper->state->helper_pid;
	watch(helper, socket);
	if (helper_process_greet(socket, helper->settings, helper->identify))
		give_up_helper(helper, "has died");
}

/* The helper never writes to its socket, which becomes readable only when it closes. */
static void keep_helper_alive(struct helper *helper)
{
	if (helper->pid && poll(&(struct pollfd){ helper->socket, POLLIN }, 1, 0) > 0)
		give_up_helper(helper, "has died");
	if (!helper->pid && monotonic_now() >= helper->restart_at)
		restart(helper);
}

pid_t helper_pid(const struct helper *helper)
{
	return helper->pid;
}

int helper_fd(const struct helper *helper)
{
	return helper->epoll;
}

/* Makes helper_fd() readable when the next restart or retry is due. */
static void set_timer(struct helper *helper, int64_t now)
{
	int64_t next = helper->pid ? INT64_MAX : MAX(helper->restart_at, now);
	struct itimerspec when = {};

	vec_each(job, &helper->jobs)
		if ((*job)->socket < 0 && (*job)->not_before > now)
			next = MIN(next, (*job)->not_before);
	if (next == helper->timer_at)
		return;
	if (next != INT64_MAX)
		when.it_value = (struct timespec){ next / SECOND, next % SECOND };
	helper->timer_at = next;
	timerfd_settime(helper->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

/* If the request cannot be sent, its socket reads as closed, like that of a job that died. */
static void start_job(struct helper *helper, struct job *job, int64_t now)
{
	int sockets[2];

	if (!helper->pid || job->not_before > now ||
	    helper->running[job->request.kind] >= limits[job->request.kind].places ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, sockets))
		return;
	if (job->request.list_length)
		send_message(sockets[0], "", 1, job->list);

	int error = send_message(helper->socket, &job->request, sizeof(job->request), sockets[1]);

	close(sockets[1]);
	job->socket = sockets[0];
	job->started = now;
	job->helper = helper->pid;
	helper->running[job->request.kind]++;
	watch(helper, job->socket);
	/* The socket holds more requests than there are places, so it is full only after a hang. */
	if (error == -EAGAIN) {
		kill(helper->pid, SIGKILL);
		give_up_helper(helper, "does not answer");
	}
}

void helper_submit_list(struct helper *helper, const struct job_request *request, int list,
			job_done *done, void *context)
{
	struct job *job = must_calloc(1, sizeof(*job));

	*job = (struct job){ *request, list, done, context, monotonic_now(), .socket = -1 };
	vec_push(&helper->jobs, job);
	helper->backlog[request->kind]++;
	start_job(helper, job, job->submitted);
}

void helper_submit(struct helper *helper, const struct job_request *request, job_done *done,
		   void *context)
{
	helper_submit_list(helper, request, -1, done, context);
}

/* True if the job is over. One that hangs in the kernel past its time is left there. */
static bool collect(struct helper *helper, struct job *job)
{
	struct job_reply reply;
	autoclose int result = -1;
	int error = receive_message(job->socket, &reply, sizeof(reply), &result);
	int64_t now = monotonic_now(), age = now - job->started;
	/* An older job may have ended by its own alarm, or by using up the memory. */
	bool is_blameless = job->helper != helper->pid || age < JOB_OPEN_SECONDS * SECOND;

	if (error == -EAGAIN && age < (job_seconds(job->request.kind) + 1) * SECOND)
		return false;
	if (error)
		reply = (struct job_reply){ .error = error != -EAGAIN && is_blameless ? -EINTR
										      : -ETIMEDOUT,
					    .key = job->request.key,
					    .data = job->request.data };
	log_debug("job %s %s took %ld ms: %s", limits[job->request.kind].name, job->request.path,
		  age / MILLISECOND, strerror(-reply.error));
	close_watched(helper, &job->socket);
	helper->running[job->request.kind]--;
	if (reply.error == -EINTR && is_blameless && job->attempts < QUICK_RETRIES) {
		job->not_before = now + (FIRST_RETRY_DELAY << 2 * job->attempts++);
		return false;
	}
	helper->backlog[job->request.kind]--;
	job->done(job->context, &job->request, &reply, result);
	return true;
}

void helper_poll(struct helper *helper)
{
	size_t kept = 0;

	keep_helper_alive(helper);
	/* Callbacks add jobs, so the array may move. */
	for (size_t i = 0; i < helper->jobs.len; i++) {
		struct job *job = helper->jobs.at[i];

		if (job->socket >= 0 && collect(helper, job))
			free(job);
		else
			helper->jobs.at[kept++] = job;
	}
	helper->jobs.len = kept;

	int64_t now = monotonic_now();

	vec_each(job, &helper->jobs)
		if ((*job)->socket < 0)
			start_job(helper, *job, now);
	set_timer(helper, now);
}

size_t helper_backlog(const struct helper *helper, enum job_kind kind)
{
	return helper->backlog[kind];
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
