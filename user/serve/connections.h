/*
 * Closes the connections of clients that stall, so that none keeps others out. The HTTP library's
 * own timeout starts over with each byte. Times are on the monotonic clock.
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
	int64_t may_read_until; /* while its user is taken to be able to read the archive */

	bool has_query, is_cut;
	int64_t since, deadline; /* of the wait for its client */
	uint64_t answer_bytes;	 /* that it is being sent */
};

typedef VEC(struct connection *) connection_vec;

struct connection *connections_add(connection_vec *all, int socket, struct peer peer, int64_t now);
void connections_remove(connection_vec *all, struct connection *connection);

/* It is the client's turn: to read that many bytes, or with 0 to send a request. */
void connection_await_client(struct connection *connection, uint64_t answer_bytes, int64_t now);

/*
 * Cuts off those that are late, and one more if there is no room for another connection, or if
 * `lacks_memory` for another answer. Returns when to call it again.
 */
int64_t connections_tend(connection_vec *all, bool lacks_memory, int64_t now);
