#include "unit.h"

#include "base/clock.h"
#include "serve/connections.h"

struct client {
	int socket;
	struct connection *connection;
};

static struct client connect_at(connection_vec *all, int64_t now)
{
	int ends[2];

	assert_false(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	return (struct client){ ends[0], connections_add(all, ends[1], (struct peer){}, now) };
}

static bool is_cut_at(connection_vec *all, struct client client, bool lacks_memory, int64_t now)
{
	connections_tend(all, lacks_memory, now);
	return !recv(client.socket, &(char){ 0 }, 1, MSG_DONTWAIT);
}

static void close_all(connection_vec *all)
{
	while (all->len)
		connections_remove(all, *all->at);
	vec_free(all);
}

TEST(a_request_must_be_whole_in_time)
{
	CLEANUP(close_all) connection_vec all = {};
	struct client fresh = connect_at(&all, 0), kept = connect_at(&all, 0);

	connection_await_client(kept.connection, 0, SECOND);
	assert_int_equal(connections_tend(&all, false, SECOND), 10 * SECOND);
	assert_false(is_cut_at(&all, fresh, false, 9 * SECOND));
	assert_true(is_cut_at(&all, fresh, false, 10 * SECOND));
	assert_false(is_cut_at(&all, kept, false, 30 * SECOND));
	assert_true(is_cut_at(&all, kept, false, 31 * SECOND));
}

TEST(an_answer_must_be_read_in_time_but_a_query_may_take_long)
{
	CLEANUP(close_all) connection_vec all = {};
	struct client client = connect_at(&all, 0);

	client.connection->has_query = true;
	assert_false(is_cut_at(&all, client, true, HOUR));
	connection_await_client(client.connection, 60 * (UINT64_C(64) << 10), HOUR);
	assert_false(is_cut_at(&all, client, false, HOUR + 89 * SECOND));
	assert_true(is_cut_at(&all, client, false, HOUR + 90 * SECOND));
}

TEST(only_the_largest_answer_makes_room)
{
	CLEANUP(close_all) connection_vec all = {};
	struct client small = connect_at(&all, 0), large = connect_at(&all, 0);

	connection_await_client(small.connection, 1 << 20, 0);
	connection_await_client(large.connection, 255 << 20, 0);
	assert_false(is_cut_at(&all, large, true, 4 * SECOND));
	assert_true(is_cut_at(&all, large, true, 5 * SECOND));
	assert_false(is_cut_at(&all, small, true, 5 * SECOND));
}

RUN(CASE(a_request_must_be_whole_in_time),
    CASE(an_answer_must_be_read_in_time_but_a_query_may_take_long),
    CASE(only_the_largest_answer_makes_room))
