#include "serve/queries.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/log.h"
#include "base/system/pidfd.h"
#include "base/text.h"

#define EXIT_EMPTY 3
#define USUAL_NICENESS 5
#define SLOW_NICENESS 19
#define MAX_MESSAGE_BYTES 16384

/* Shared routes have workers of their own, so their queries are not counted. */
static size_t count_in_state(const struct queries *queries, enum query_state state, bool only_slow)
{
	size_t count = 0;

	vec_each(query, &queries->all)
		count += (*query)->state == state && !(*query)->route->is_shared &&
			 (!only_slow || (*query)->route->is_slow);
	return count;
}

struct query *queries_add(struct queries *queries, const struct route *route, name_vec *arguments,
			  int client, void *context)
{
	if (!route->is_shared &&
	    count_in_state(queries, QUERY_WAITING, false) >= MAX_WAITING_QUERIES)
		return NULL;

	struct query *query = must_calloc(1, sizeof(*query));

	*query = (struct query){
		route,	     .client = client, .context = context, .arrived = monotonic_now(),
		.ended = -1, .answer = -1,     .messages = -1
	};
	SWAP(query->arguments, *arguments);
	vec_push(&queries->all, query);
	return query;
}

void queries_remove(struct queries *queries, struct query *query)
{
	size_t kept = 0;

	vec_each(other, &queries->all)
		if (*other != query)
			queries->all.at[kept++] = *other;
	queries->all.len = kept;
	close_at(&query->answer);
	name_vec_free(&query->arguments);
	free(query->error);
	free(query);
}

/* The main function of a query's process. */
static _Noreturn void run(const struct queries *queries, struct query *query)
{
	int argc = (int)query->arguments.len;
	sigset_t none;

	dup2(query->answer, STDOUT_FILENO);
	dup2(query->messages, STDERR_FILENO);
	close_others((int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO }, 3);
	/* A Ctrl-C is for the server, which ends its queries itself. */
	setpgid(0, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	lower_limit(RLIMIT_DATA, queries->limits.memory);
	lower_limit(RLIMIT_FSIZE, MAX_ANSWER_BYTES);
	lower_limit(RLIMIT_CORE, 0);
	setpriority(PRIO_PROCESS, 0, query->route->is_slow ? SLOW_NICENESS : USUAL_NICENESS);
	vec_push(&query->arguments, NULL);

	int status = query->route->run(argc, query->arguments.at);

	if (fflush(stdout) || ferror(stdout)) {
		log_error("cannot keep the answer: %m");
		status = EXIT_FAILURE;
	}
	_exit(status == EXIT_FAILURE && queries->was_empty() ? EXIT_EMPTY : status);
}

/* Ends a query, killing its process if it has one. The query takes ownership of `error`. */
static void end(struct queries *queries, struct query *query, enum query_state state, char *error)
{
	if (query->pid > 0) {
		kill(query->pid, SIGKILL);
		wait_for_child(query->pid);
	}
	if (state != QUERY_ANSWERED)
		close_at(&query->answer);
	close_at(&query->ended);
	close_at(&query->messages);
	query->state = state;
	query->error = error;
	queries->on_end(query);
}

static void start(struct queries *queries, struct query *query)
{
	query->state = QUERY_RUNNING;
	query->started = monotonic_now();
	query->answer = memfd_create("answer", MFD_CLOEXEC);
	query->messages = memfd_create("messages", MFD_CLOEXEC);
	query->pid = query->answer < 0 || query->messages < 0 ? -1 : fork_child();
	if (!query->pid)
		run(queries, query);
	if (query->pid < 0 || (query->ended = pidfd_of(query->pid)) < 0)
		end(queries, query, QUERY_FAILED, must_asprintf("cannot start a query: %m"));
}

static char *errors_of(const struct query *query)
{
	char text[MAX_MESSAGE_BYTES];
	struct buf errors = {};

	text[read_at(query->messages, text, sizeof(text) - 1, 0)] = '\0';
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (starts_with(line, LOG_ERROR_PREFIX))
			buf_printf(&errors, "%s%s", errors.len ? ". " : "",
				   line + strlen(LOG_ERROR_PREFIX));
	return errors.at ?: must_strdup("the query failed");
}

static void collect(struct queries *queries, struct query *query, int status)
{
	static const enum query_state states[] = { QUERY_ANSWERED, QUERY_FAILED, QUERY_BAD,
						   QUERY_EMPTY };
	autofree char *errors = errors_of(query);

	query->pid = 0;
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) {
		end(queries, query, QUERY_TOO_LARGE,
		    must_asprintf(
			    "the answer is larger than %lu MiB. Select less, or run `flamelog "
			    "%s` on the host",
			    MAX_ANSWER_BYTES >> 20, query->route->command));
	} else if (WIFSIGNALED(status) || WEXITSTATUS(status) >= ARRAY_SIZE(states)) {
		end(queries, query, QUERY_FAILED,
		    must_asprintf("the query died: %s", strsignal(WTERMSIG(status))));
	} else if (ends_with(errors, OUT_OF_MEMORY)) {
		end(queries, query, QUERY_TOO_LARGE,
		    must_asprintf("the query needs more than %lu MiB of memory. Select less, or "
				  "raise --query-memory",
				  queries->limits.memory >> 20));
	} else {
		query->answer_bytes = status ? 0 : lseek(query->answer, 0, SEEK_END);
		end(queries, query, states[WEXITSTATUS(status)],
		    status ? must_strdup(errors) : NULL);
	}
}

static bool is_under_way(const struct query *query)
{
	return query->state <= QUERY_RUNNING;
}

int64_t queries_watch(const struct queries *queries, pollfd_vec *watched)
{
	int64_t deadline = INT64_MAX;

	vec_each(query, &queries->all) {
		if (!is_under_way(*query))
			continue;
		vec_push(watched, (struct pollfd){ (*query)->client, POLLRDHUP });
		vec_push(watched, (struct pollfd){ (*query)->ended, POLLIN });
		deadline = MIN(deadline, (*query)->arrived + queries->limits.time);
	}
	return deadline;
}

static bool ask_the_same(const struct query *a, const struct query *b)
{
	bool are_same = a->route == b->route && a->arguments.len == b->arguments.len;

	for (size_t i = 0; are_same && i < a->arguments.len; i++)
		are_same = streq(a->arguments.at[i], b->arguments.at[i]);
	return are_same;
}

/*
 * Gives a shared query's outcome to the identical ones that were waiting when it started. Later
 * arrivals wait for the next run, so that no answer is older than its request.
 */
static void share_outcome(struct queries *queries, const struct query *ended)
{
	vec_each(each, &queries->all) {
		struct query *query = *each;

		if (query->state != QUERY_WAITING || query->arrived > ended->started ||
		    !ask_the_same(query, ended))
			continue;
		if (!ended->error && (query->answer = fcntl(ended->answer, F_DUPFD_CLOEXEC, 0)) < 0)
			return;
		query->answer_bytes = ended->answer_bytes;
		end(queries, query, ended->state, ended->error ? must_strdup(ended->error) : NULL);
	}
}

static void check(struct queries *queries, struct query *query)
{
	int status;

	if (query->pid > 0 && waitpid(query->pid, &status, WNOHANG) > 0) {
		collect(queries, query, status);
		if (query->route->is_shared)
			share_outcome(queries, query);
		return;
	}
	if (poll(&(struct pollfd){ query->client, POLLRDHUP }, 1, 0) > 0)
		end(queries, query, QUERY_DROPPED, must_strdup("the client closed its connection"));
	else if (monotonic_now() >= query->arrived + queries->limits.time)
		end(queries, query, QUERY_TOO_SLOW,
		    must_asprintf("the query took more than %s. Select less, or ask again: what it "
				  "has summed so far is kept",
				  duration_text((double)queries->limits.time).text));
}

static bool has_memory_for_answers(const struct queries *queries)
{
	uint64_t unsent = 0;

	vec_each(query, &queries->all)
		unsent += (*query)->answer_bytes;
	return unsent < MAX_ANSWER_BYTES;
}

bool queries_lack_memory(const struct queries *queries)
{
	return count_in_state(queries, QUERY_WAITING, false) && !has_memory_for_answers(queries);
}

static bool is_running(const struct queries *queries, const struct route *route)
{
	vec_each(query, &queries->all)
		if ((*query)->route == route && (*query)->state == QUERY_RUNNING)
			return true;
	return false;
}

/* Slow routes may use only half of the workers. */
static bool has_room_for(const struct queries *queries, const struct query *query)
{
	uint32_t workers = queries->limits.workers;

	if (query->route->is_shared)
		return !is_running(queries, query->route);
	return has_memory_for_answers(queries) &&
	       count_in_state(queries, QUERY_RUNNING, false) < workers &&
	       (!query->route->is_slow ||
		count_in_state(queries, QUERY_RUNNING, true) < (workers + 1) / 2);
}

static size_t count_under_way(const struct queries *queries)
{
	size_t count = 0;

	vec_each(query, &queries->all)
		count += is_under_way(*query);
	return count;
}

bool queries_advance(struct queries *queries)
{
	size_t before = count_under_way(queries);

	vec_each(query, &queries->all)
		if (is_under_way(*query))
			check(queries, *query);
	vec_each(query, &queries->all)
		if ((*query)->state == QUERY_WAITING && has_room_for(queries, *query))
			start(queries, *query);
	return count_under_way(queries) < before;
}

void queries_drop_all(struct queries *queries)
{
	vec_each(query, &queries->all)
		if (is_under_way(*query))
			end(queries, *query, QUERY_DROPPED, must_strdup("the server is stopping"));
}
