#include "record/sources/waits/account.h"

#include "base/clock.h"

#define LAPSE_TIME (30 * SECOND)
/*
 * A thread is at work once it has run or been blocked for this much more than a twentieth of the
 * time, or has moved this much to or from a disk. It then counts as such for a while.
 */
#define WORKING_EFFORT (50 * MILLISECOND)
#define WORKING_DIVISOR 20
#define WORKING_BYTES (1U << 20)
#define WORKING_TIME (30 * SECOND)
#define LEAST_CHARGE MILLISECOND
/* An estimate may be this much longer than its span, since a charge of its own takes room. */
#define MOST_OVERFLOW 1.1

static bool is_runnable(enum thread_state state)
{
	return state <= THREAD_THROTTLED;
}

/* Where the kernel does not count time in the run queue, that is sampled along with sleep. */
static enum debt_kind kind_of(const struct account *account, const struct place *place)
{
	return is_runnable(place->key.state) && account->queued_ns != WAIT_UNKNOWN ? DEBT_QUEUE
										   : DEBT_SLEEP;
}

static bool is_blocked(const struct account *account, const struct place *place, int64_t time)
{
	return wait_reason_state(place->verdict.reason) != WAIT_IDLE &&
	       !(place->verdict.lapses && time >= account->lapses_at);
}

static void exert(struct account *account, struct time_span span, int64_t busy,
		  const struct books *books)
{
	int64_t excess = busy - span_length(span) / WORKING_DIVISOR;

	if (!account->effort)
		account->effort_since = span.start;
	account->effort = MIN(MAX(account->effort + excess, 0), WORKING_EFFORT);
	if (account->effort < WORKING_EFFORT)
		return;
	/* The charges of one drain share one span of work. */
	if (account->working.end <= books->drained_at)
		account->working.start = account->effort_since;
	account->working.end = span.end + WORKING_TIME;
}

static void add_charge(struct account *account, struct charge charge, struct books *books)
{
	charge.waiter = account->waiter;
	charge.lapses_at = account->lapses_at;
	charge.disk_bytes = account->owed_bytes;
	charge.account = account;
	account->owed_bytes = 0;
	vec_push(&books->charges, charge);
}

static void charge_span(struct account *account, struct place *place, struct time_span span,
			bool is_estimate, struct books *books)
{
	enum debt_kind kind = kind_of(account, place);

	add_charge(account,
		   (struct charge){ .place = place,
				    .kind = kind,
				    .is_estimate = is_estimate,
				    .span = span,
				    .amount = span_length(span),
				    .owed_since = account->debts[kind].since },
		   books);
	place->used_in = books->batch;
	account->debts[kind].estimated += is_estimate ? span_length(span) : 0;
}

/* Returns how much of it was blocked sleep. */
static int64_t estimate(struct account *account, struct place *place, struct time_span span,
			struct books *books)
{
	if (!place || span_length(span) <= 0)
		return 0;
	charge_span(account, place, span, true, books);
	return kind_of(account, place) == DEBT_SLEEP && is_blocked(account, place, span.start)
		       ? span_length(span)
		       : 0;
}

/* The thread is known not to have moved until then. */
static void pay_for_staying(struct account *account, int64_t until, struct books *books)
{
	struct time_span span = { account->paid_until, until };
	struct place *place = account->place;

	if (!place || span_length(span) <= 0)
		return;
	charge_span(account, place, span, false, books);
	exert(account, span, is_blocked(account, place, span.start) ? span_length(span) : 0, books);
	account->paid_until = until;
}

static void take_visit(struct account *account, const struct visit *visit, struct place *place)
{
	account->waiter = (struct waiter){ visit->pid, visit->tid, visit->cgroup };
	memcpy(account->waiter.comm, visit->comm, COMM_SIZE);
	account->place = place;
	account->visited_at = account->paid_until = (int64_t)visit->time;
	account->born_at = visit->born_at;
	account->ran_ns = visit->ran_ns;
	account->queued_ns = visit->queued_ns;
	account->disk_bytes = visit->disk_bytes;
	account->sleeps = visit->sleeps;
	account->stamp = visit->stamp;
	account->state = visit->place.state;
	if (place)
		account->debts[kind_of(account, place)].last_place = place;
}

void account_open(struct account *account, const struct visit *visit, struct place *place,
		  struct books *books)
{
	int64_t now = (int64_t)visit->time, gap = books->round_at - books->last_round_at;
	bool is_newborn = books->last_round_at && (int64_t)visit->born_at >= books->last_round_at;

	*account = (struct account){ .lapses_at = now - (int64_t)visit->rested_ns + LAPSE_TIME,
				     .debts = { { .since = now }, { .since = now } } };
	take_visit(account, visit, place);
	if (!is_newborn)
		return;
	account->owed_bytes = visit->disk_bytes;
	exert(account, (struct time_span){ (int64_t)visit->born_at, now }, (int64_t)visit->ran_ns,
	      books);
	/*
	 * It gets the whole time since the last round. That stands for the threads that no round
	 * sees, and for the time between any thread's last visit and its end.
	 */
	if (place)
		account->debts[kind_of(account, place)].amount = gap;
	estimate(account, place, (struct time_span){ now - gap, now }, books);
}

bool account_is_of(const struct account *account, const struct visit *visit)
{
	/* A thread that calls exec takes the ID and the birth time of its process's first one. */
	return account->born_at == visit->born_at && account->ran_ns <= visit->ran_ns &&
	       account->sleeps <= visit->sleeps;
}

void account_update(struct account *account, const struct visit *visit, struct place *place,
		    struct books *books)
{
	bool has_slept_anew = visit->sleeps != account->sleeps;
	bool counts_queue = visit->queued_ns != WAIT_UNKNOWN;

	/* A second look at the same wait, after its tables have come, knows better. */
	if (visit->stamp && visit->stamp == account->stamp)
		account->place = place;
	pay_for_staying(account, books->last_round_at, books);

	struct time_span span = { account->paid_until, (int64_t)visit->time };
	int64_t ran = (int64_t)(visit->ran_ns - account->ran_ns);
	int64_t queued = (int64_t)(visit->queued_ns - account->queued_ns);
	int64_t slept = span.end - account->visited_at - ran - queued;

	/* Interrupts and a hypervisor also take time from a thread that has never slept. */
	if (counts_queue && !has_slept_anew && is_runnable(account->state))
		slept = 0;
	account->debts[DEBT_SLEEP].amount += slept;
	account->debts[DEBT_QUEUE].amount += queued;
	if (account->place)
		account->debts[kind_of(account, account->place)].amount -=
			account->paid_until - account->visited_at;
	account->owed_bytes += visit->disk_bytes - account->disk_bytes;

	int64_t busy = ran + queued, middle = span.start + span_length(span) / 2;

	if (visit->disk_bytes - account->disk_bytes >= WORKING_BYTES)
		busy = span_length(span) + WORKING_EFFORT;
	busy += estimate(account, account->place, (struct time_span){ span.start, middle }, books);
	if (has_slept_anew)
		account->lapses_at = span.end + LAPSE_TIME;
	busy += estimate(account, place, (struct time_span){ middle, span.end }, books);
	exert(account, span, busy, books);
	take_visit(account, visit, place);
}

void account_catch_up(struct account *account, int64_t until, struct books *books)
{
	if (account->place && (account->working.end > account->paid_until ||
			       is_blocked(account, account->place, account->paid_until)))
		pay_for_staying(account, until, books);
}

void account_settle(struct account *account, int64_t until, struct books *books)
{
	pay_for_staying(account, until, books);
	if (account->place)
		account->place->used_in = books->batch;
	for (enum debt_kind kind = 0; kind < DEBT_KIND_COUNT; kind++) {
		struct debt *debt = &account->debts[kind];

		if (debt->amount >= LEAST_CHARGE && !debt->estimated) {
			add_charge(account,
				   (struct charge){ .place = debt->last_place,
						    .kind = kind,
						    .span = { debt->since, account->visited_at },
						    .amount = debt->amount },
				   books);
			if (debt->last_place)
				debt->last_place->used_in = books->batch;
			debt->amount = 0;
		}
		debt->since = account->paid_until;
		debt->last_place = account->place && kind_of(account, account->place) == kind
					   ? account->place
					   : NULL;
	}
}

/* Or one thread would seem to have waited for several seconds in a second. */
static void split_overflow(struct charge *charge, struct time_span owed, charge_vec *overflows)
{
	int64_t length = span_length(charge->span);
	struct charge overflow = *charge;

	if ((double)charge->amount <= MOST_OVERFLOW * (double)length)
		return;
	overflow.span = span_around(charge->span, owed);
	overflow.amount -= length;
	overflow.disk_bytes = 0;
	charge->amount = length;
	vec_push(overflows, overflow);
}

void books_close(struct books *books)
{
	autovec charge_vec overflows = {};

	vec_each(charge, &books->charges) {
		struct account *account = charge->account;
		struct debt *debt = &account->debts[charge->kind];
		int64_t estimated = charge->amount;

		charge->working = account->working;
		if (!charge->is_estimate)
			continue;
		charge->amount = (int64_t)((double)MAX(debt->amount, 0) * (double)estimated /
					   (double)debt->estimated);
		debt->amount -= charge->amount;
		debt->estimated -= estimated;
		debt->since = MAX(debt->since, charge->span.end);
		split_overflow(charge,
			       (struct time_span){ charge->owed_since, account->visited_at },
			       &overflows);
	}
	vec_each(overflow, &overflows)
		vec_push(&books->charges, *overflow);
	books->drained_at = books->round_at;
}
