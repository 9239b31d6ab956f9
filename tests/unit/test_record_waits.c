#include "base/clock.h"
#include "record/sources/waits/account.h"
#include "unit.h"

#define SECONDS 30
#define SIGHTED_AT 22
#define ROUNDS_A_DRAIN 5
#define QUEUED_EACH_SECOND (300 * MILLISECOND)

static void close_drain(struct books *books, double queued[SECONDS])
{
	books_close(books);
	vec_each(charge, &books->charges)
		for (int64_t second = 0; second < SECONDS && charge->kind == DEBT_QUEUE; second++) {
			struct time_span own = { second * SECOND, (second + 1) * SECOND };

			queued[second] += (double)charge->amount / SECOND *
					  (double)span_length(span_overlap(own, charge->span)) /
					  (double)span_length(charge->span);
		}
	books->charges.len = 0;
}

TEST(queued_time_that_one_late_visit_explains_is_not_heaped_on_that_second)
{
	struct place asleep = { .key.state = THREAD_ASLEEP },
		     ready = { .key.state = THREAD_QUEUED };
	struct books books = {};
	struct account account;
	double queued[SECONDS] = {}, sum = 0;

	account_open(&account, &(struct visit){ .place = asleep.key }, &asleep, &books);
	for (uint32_t second = 1; second <= SECONDS; second++) {
		struct place *place = second == SIGHTED_AT ? &ready : &asleep;
		const struct visit visit = { .time = second * SECOND,
					     .queued_ns = second * QUEUED_EACH_SECOND,
					     .sleeps = second,
					     .place = place->key };

		books.last_round_at = books.round_at;
		books.round_at = (int64_t)visit.time;
		account_update(&account, &visit, place, &books);
		if (second == SECONDS)
			account_settle(&account, books.round_at, &books);
		if (second % ROUNDS_A_DRAIN == 0)
			close_drain(&books, queued);
	}
	for (int second = 0; second < SECONDS; second++) {
		assert_in_range(100 * queued[second], 20, 100);
		sum += queued[second];
	}
	assert_float_equal(sum, (double)SECONDS * QUEUED_EACH_SECOND / SECOND, 0.01);
	vec_free(&books.charges);
}

RUN(CASE(queued_time_that_one_late_visit_explains_is_not_heaped_on_that_second))
