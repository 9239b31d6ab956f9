#include "record/sources/waits/ledger.h"

#include "base/clock.h"

/* Each retry waits four times as long as the one before. */
#define FIRST_RETRY (100 * MILLISECOND)
#define MAX_RETRIES 6

void ledger_init(struct ledger *ledger, const struct objects *objects,
		 const struct kernel_names *kernel)
{
	*ledger = (struct ledger){ .latest_time = INT64_MAX };
	wait_places_init(&ledger->places, objects, kernel);
	ledger->books.batch = ledger->places.batch;
}

static void free_ended(struct ledger *ledger)
{
	vec_each(account, &ledger->ended)
		free(*account);
	ledger->ended.len = 0;
}

void ledger_free(struct ledger *ledger)
{
	ledger_end_round(ledger);
	vec_each(thread, &ledger->threads)
		free(thread->account);
	free_ended(ledger);
	vec_free(&ledger->threads);
	vec_free(&ledger->next);
	vec_free(&ledger->ended);
	vec_free(&ledger->books.charges);
	wait_places_free(&ledger->places);
}

size_t ledger_start_round(struct ledger *ledger, int64_t now, struct expected_thread *expected)
{
	size_t count = MIN(ledger->threads.len, MAX_EXPECTED_THREADS);

	ledger->books.last_round_at = ledger->books.round_at;
	ledger->books.round_at = now;
	ledger->visits = ledger->one_off_visits = 0;
	for (size_t i = 0; i < count; i++) {
		const struct listed_thread *thread = &ledger->threads.at[i];
		bool is_due = thread->retry_at && thread->retry_at <= now;

		expected[i] = (struct expected_thread){ thread->tid, is_due ? 0 : thread->stamp };
	}
	return count;
}

static void end_account(struct ledger *ledger, struct account *account)
{
	account_settle(account, ledger->books.last_round_at, &ledger->books);
	vec_push(&ledger->ended, account);
}

/* Returns the listed thread with this ID, or NULL. Those before it have ended. */
static const struct listed_thread *merge_up_to(struct ledger *ledger, uint32_t tid)
{
	while (ledger->merged < ledger->threads.len &&
	       ledger->threads.at[ledger->merged].tid <= tid) {
		const struct listed_thread *thread = &ledger->threads.at[ledger->merged++];

		if (thread->tid == tid)
			return thread;
		end_account(ledger, thread->account);
	}
	return NULL;
}

static bool may_improve(const struct wait_place *place)
{
	return place->stack && (place->end == STACK_NO_TABLE || place->end == STACK_JIT ||
				place->end == STACK_INTERPRETER || place->end == STACK_UNREADABLE ||
				place->end == STACK_BAD_ADDRESS);
}

static struct listed_thread take_whole_visit(struct ledger *ledger,
					     const struct listed_thread *known, struct visit visit)
{
	struct listed_thread thread = { visit.tid, visit.stamp };

	visit.time = MIN((int64_t)visit.time, ledger->latest_time);

	struct place *place = wait_places_find(&ledger->places, &visit);

	if (known && account_is_of(known->account, &visit)) {
		thread.account = known->account;
		thread.retries =
			visit.stamp && visit.stamp == known->stamp ? known->retries + 1 : 0;
		account_update(thread.account, &visit, place, &ledger->books);
	} else {
		if (known)
			end_account(ledger, known->account);
		thread.account = must_calloc(1, sizeof(*thread.account));
		account_open(thread.account, &visit, place, &ledger->books);
	}
	if (may_improve(&visit.place) && thread.retries < MAX_RETRIES)
		thread.retry_at = (int64_t)visit.time + (FIRST_RETRY << 2 * thread.retries);
	ledger->visits++;
	ledger->one_off_visits += thread.retries || !ledger->books.last_round_at;
	return thread;
}

void ledger_take_visit(void *context, uint32_t tid, const struct visit *visit)
{
	struct ledger *ledger = context;

	/* The list must stay sorted, whatever order a kernel keeps. */
	if (ledger->next.len && tid <= vec_last(&ledger->next).tid)
		return;

	const struct listed_thread *known = merge_up_to(ledger, tid);

	if (visit)
		vec_push(&ledger->next, take_whole_visit(ledger, known, *visit));
	else if (known)
		vec_push(&ledger->next, *known);
}

void ledger_end_round(struct ledger *ledger)
{
	merge_up_to(ledger, UINT32_MAX);
	SWAP(ledger->threads, ledger->next);
	ledger->next.len = ledger->merged = 0;
}

struct ledger_page ledger_turn_page(struct ledger *ledger, bool settles)
{
	struct books *books = &ledger->books;

	vec_each(thread, &ledger->threads)
		(settles ? account_settle : account_catch_up)(thread->account, books->round_at,
							      books);
	books_close(books);

	struct ledger_page page = { books->charges, ledger->places.unnamed };

	books->charges = (charge_vec){};
	ledger->places.unnamed = (unnamed_places){};
	books->batch = ++ledger->places.batch;
	free_ended(ledger);
	return page;
}
