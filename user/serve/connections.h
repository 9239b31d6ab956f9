/*
 * Tracks the open connections, and closes those whose clients stall, so that no client can keep the
 * others out. The HTTP library's own timeout is not enough, because it restarts with each byte.
 * Times are on the monotonic clock.
 */
#pragma once

#include "base/vec.h"
#include "serve/peer.h"

#define MAX_CONNECTIONS 256
#define IDLE_SECONDS 30

struct connection {
	int socket;
	struct peer peer;
	bool was_let_in;
	int64_t may_read_until; /* when its user's permission must be checked again */

	bool has_query, is_cut;
	int64_t since, deadline; /* when the wait for the client began, and when it ends */
	uint64_t answer_bytes;	 /* the size of the answer that is being sent, or 0 */
};

typedef VEC(struct connection *) connection_vec;

/*
 * Starts tracking a socket. connections_remove() frees the result, but does not close the socket.
 */
struct connection *connections_add(connection_vec *all, int socket, struct peer peer, int64_t now);
void connections_remove(connection_vec *all, struct connection *connection);

/* Starts a wait for the client to read an answer of that size or, if it is 0, to send a request. */
void connection_await_client(struct connection *connection, uint64_t answer_bytes, int64_t now);

/*
 * Shuts down the connections that are past their deadlines. It may also shut down a stalled one
 * early, if the server has MAX_CONNECTIONS or `lacks_memory` for another answer. Returns the time
 * at which to call it again, or INT64_MAX.
 */
int64_t connections_tend(connection_vec *all, bool lacks_memory, int64_t now);
