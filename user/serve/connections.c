#include "serve/connections.h"

#include "base/clock.h"

#define TIME_FOR_FIRST_REQUEST (10 * SECOND)
#define MIN_BYTES_A_SECOND (64 << 10)
/* The shorter deadlines that apply when others are waiting for a connection or for memory. */
#define CROWDED_TIME_TO_ASK SECOND
#define CROWDED_TIME_TO_READ (5 * SECOND)
/* A peer that was never let in, and holds more connections than this, gets no time at all. */
#define MAX_OF_A_STRANGER 32

struct connection *connections_add(connection_vec *all, int socket, struct peer peer, int64_t now)
{
	struct connection *connection = must_calloc(1, sizeof(*connection));

	*connection = (struct connection){ socket, peer, peer_is_owner(&peer), .since = now,
					   .deadline = now + TIME_FOR_FIRST_REQUEST };
	vec_push(all, connection);
	return connection;
}

void connections_remove(connection_vec *all, struct connection *connection)
{
	vec_each(other, all)
		if (*other == connection)
			*other = all->at[--all->len];
	free(connection);
}

void connection_await_client(struct connection *connection, uint64_t answer_bytes, int64_t now)
{
	connection->has_query = false;
	connection->answer_bytes = answer_bytes;
	connection->since = now;
	connection->deadline =
		now + (IDLE_SECONDS + (int64_t)answer_bytes / MIN_BYTES_A_SECOND) * SECOND;
}

/* The HTTP library will notice and close it. A linger time of 0 also drops the unsent bytes. */
static void cut(struct connection *connection)
{
	if (connection->answer_bytes)
		setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
			   sizeof(struct linger));
	shutdown(connection->socket, SHUT_RDWR);
	connection->is_cut = true;
}

struct candidate {
	struct connection *connection;
	size_t held; /* how many connections its peer has */
	bool is_known;
};

static struct candidate candidate_of(const connection_vec *all, struct connection *connection)
{
	struct candidate candidate = { connection };

	vec_each(other, all) {
		if (!peer_is_same(&(*other)->peer, &connection->peer))
			continue;
		candidate.held++;
		candidate.is_known |= (*other)->was_let_in;
	}
	return candidate;
}

static int64_t spared_until(struct candidate candidate)
{
	const struct connection *connection = candidate.connection;

	if (!candidate.is_known && candidate.held > MAX_OF_A_STRANGER)
		return connection->since;
	return connection->since +
	       (connection->answer_bytes ? CROWDED_TIME_TO_READ : CROWDED_TIME_TO_ASK);
}

/*
 * Makes room for a new connection. It picks the peer that holds the most, and cuts that peer's idle
 * connection whose time is up first. If that time is still to come, it returns it instead.
 */
static int64_t free_a_connection(connection_vec *all, int64_t now)
{
	struct candidate worst = {};

	vec_each(connection, all) {
		if ((*connection)->has_query)
			continue;

		struct candidate other = candidate_of(all, *connection);

		if (!worst.connection || other.held > worst.held ||
		    (other.held == worst.held && spared_until(other) < spared_until(worst)))
			worst = other;
	}
	if (worst.connection && spared_until(worst) > now)
		return spared_until(worst);
	if (worst.connection)
		cut(worst.connection);
	return INT64_MAX;
}

/* Frees memory by cutting off the largest overdue answer. Returns when the next one is due. */
static int64_t free_an_answer(connection_vec *all, int64_t now)
{
	struct connection *largest = NULL;
	int64_t next = INT64_MAX;

	vec_each(each, all) {
		struct connection *connection = *each;

		if (!connection->answer_bytes)
			continue;
		if (connection->since + CROWDED_TIME_TO_READ > now)
			next = MIN(next, connection->since + CROWDED_TIME_TO_READ);
		else if (!largest || connection->answer_bytes > largest->answer_bytes)
			largest = connection;
	}
	if (largest)
		cut(largest);
	return next;
}

int64_t connections_tend(connection_vec *all, bool lacks_memory, int64_t now)
{
	int64_t next = INT64_MAX;
	bool one_is_closing = false;

	vec_each(each, all) {
		struct connection *connection = *each;

		if (!connection->has_query && !connection->is_cut) {
			if (now >= connection->deadline)
				cut(connection);
			else
				next = MIN(next, connection->deadline);
		}
		one_is_closing |= connection->is_cut;
	}
	if (one_is_closing)
		return next;

	int64_t for_connection = all->len >= MAX_CONNECTIONS ? free_a_connection(all, now) : next;
	int64_t for_answer = lacks_memory ? free_an_answer(all, now) : next;

	return MIN(next, MIN(for_connection, for_answer));
}
