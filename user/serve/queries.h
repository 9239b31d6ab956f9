/*
 * Runs each query in a child process, a few at a time. That bounds a query's time and memory,
 * whatever the request or the archive holds, and lets it be killed when its client leaves.
 *
 * Nothing here blocks. The server's loop polls what queries_watch() lists, and then calls
 * queries_advance().
 */
#pragma once

#include <poll.h>

#include "serve/route.h"

#define MAX_WAITING_QUERIES 64
#define MAX_ANSWER_BYTES (UINT64_C(256) << 20)

struct query_limits {
	uint32_t workers;
	int64_t time; /* counted from the query's arrival, so it includes waiting */
	uint64_t memory;
};

enum query_state {
	QUERY_WAITING,
	QUERY_RUNNING,
	QUERY_ANSWERED,
	QUERY_EMPTY,
	QUERY_BAD,
	QUERY_FAILED,
	QUERY_TOO_LARGE,
	QUERY_TOO_SLOW,
	QUERY_DROPPED,
};

struct query {
	const struct route *route;
	name_vec arguments;
	int client; /* the client's socket, which is watched for a hang-up */
	void *context;

	enum query_state state;
	int64_t arrived, started;
	pid_t pid;
	int ended, answer, messages; /* a pidfd, and memfds for stdout and stderr */
	uint64_t answer_bytes;
	char *error; /* why it was not answered, or NULL */
};

struct queries {
	struct query_limits limits;
	void (*on_end)(struct query *query);
	bool (*was_empty)(void); /* called in the child if the command fails: did nothing match? */
	VEC(struct query *) all;
};

typedef VEC(struct pollfd) pollfd_vec;

/*
 * Queues a query, and moves `arguments` into it. Returns NULL if too many queries are waiting,
 * which never happens on a shared route.
 */
struct query *queries_add(struct queries *queries, const struct route *route, name_vec *arguments,
			  int client, void *context);

/* Frees a query that has ended. Until then, its answer counts towards MAX_ANSWER_BYTES. */
void queries_remove(struct queries *queries, struct query *query);

/* Adds the descriptors to poll to `watched`. Returns the next deadline, on the monotonic clock. */
int64_t queries_watch(const struct queries *queries, pollfd_vec *watched);

/*
 * Ends the queries that are done, late or abandoned, and calls `on_end` for each. It then starts
 * waiting ones as room allows. Returns whether any query ended.
 */
bool queries_advance(struct queries *queries);

/* Returns whether a query is held up because unread answers have used up MAX_ANSWER_BYTES. */
bool queries_lack_memory(const struct queries *queries);

/* Ends every waiting or running query, for when the server stops. */
void queries_drop_all(struct queries *queries);
