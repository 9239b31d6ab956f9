/*
 * Runs each query in a process of its own, a few at a time. That is what bounds its time and
 * memory, whatever the request or the archive holds, and lets it end when its client leaves.
 */
#pragma once

#include <poll.h>

#include "serve/route.h"

#define MAX_WAITING_QUERIES 64
#define MAX_ANSWER_BYTES (UINT64_C(256) << 20)

struct query_limits {
	uint32_t workers;
	int64_t time; /* from its arrival */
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
	int client; /* a socket */
	void *context;

	enum query_state state;
	int64_t arrived, started;
	pid_t pid;
	int ended, answer, messages; /* a pidfd, and two files in memory */
	uint64_t answer_bytes;
	char *error; /* a sentence, unless it was answered */
};

struct queries {
	struct query_limits limits;
	void (*on_end)(struct query *query);
	bool (*was_empty)(void); /* asked in the query's process, after its command has failed */
	VEC(struct query *) all;
};

typedef VEC(struct pollfd) pollfd_vec;

/* Takes the arguments. NULL if too many wait, which is never so on a shared route. */
struct query *queries_add(struct queries *queries, const struct route *route, name_vec *arguments,
			  int client, void *context);

/* Frees a query that has ended. Until then its answer counts against the memory for answers. */
void queries_remove(struct queries *queries, struct query *query);

/* Adds what to wait for. Returns the next deadline, on the monotonic clock. */
int64_t queries_watch(const struct queries *queries, pollfd_vec *watched);

/* Ends the queries that are done, late or abandoned, and starts others. Says if any ended. */
bool queries_advance(struct queries *queries);

/* Whether one waits because answers that clients have not read take all the memory for them. */
bool queries_lack_memory(const struct queries *queries);

void queries_drop_all(struct queries *queries);
