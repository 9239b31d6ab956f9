/*
 * The account of one thread's time. The kernel says exactly how long a thread has run, and how long
 * it has stood in a run queue, so it has slept for the rest. Only where it waited is sampled. A
 * visit stands for half the time to each of its neighbours, and at a drain these estimates are
 * scaled to add up to the exact time. If no visit has found it waiting, that time is owed until
 * one does. What then does not fit into the visit's own time is spread over all the time in which
 * it was owed. The sums are thus right at any rate of visits.
 *
 * Scaling each gap on its own would favour long waits over the short ones next to them.
 *
 * All times here are on the monotonic clock.
 */
#pragma once

#include "record/sources/waits/places.h"

/* It has no padding, so that it can be part of a key. */
struct waiter {
	uint32_t pid, tid;
	uint64_t cgroup;
	char comm[COMM_SIZE];
};

enum debt_kind {
	DEBT_SLEEP,
	DEBT_QUEUE,
	DEBT_KIND_COUNT,
};

/* Time that a thread has waited at one place, spread evenly over a span. */
struct charge {
	struct waiter waiter;
	const struct place *place; /* NULL if no visit has found it in that kind of wait */
	enum debt_kind kind;
	bool is_estimate; /* until the drain */
	struct time_span span;
	int64_t amount;
	int64_t owed_since; /* when the debt began that an estimate pays */
	int64_t lapses_at;  /* if its reason is one that lapses */
	uint64_t disk_bytes;
	union {
		struct account *account;  /* until the drain */
		struct time_span working; /* then: when the thread counts as being at work */
	};
};

typedef VEC(struct charge) charge_vec;

struct debt {
	int64_t amount;	   /* it is below 0 for a while if too much was paid */
	int64_t estimated; /* in the charges since the last drain */
	int64_t since;
	struct place *last_place; /* in this minute */
};

struct account {
	struct place *place; /* where it is now, or NULL */
	int64_t paid_until;
	struct time_span working;
	int64_t lapses_at;
	struct waiter waiter;

	int64_t visited_at;
	uint64_t born_at, ran_ns, queued_ns, disk_bytes, owed_bytes;
	uint32_t sleeps, stamp;
	enum thread_state state;
	struct debt debts[DEBT_KIND_COUNT];
	int64_t effort, effort_since;
};

/* What all accounts share. */
struct books {
	charge_vec charges;
	uint64_t batch;
	int64_t round_at, last_round_at; /* when this round and the one before it began */
	int64_t drained_at;
};

/* `place` is that of the visit. */
void account_open(struct account *account, const struct visit *visit, struct place *place,
		  struct books *books);

/* Returns whether the visit is of the account's thread, and not of a later one with its ID. */
bool account_is_of(const struct account *account, const struct visit *visit);

void account_update(struct account *account, const struct visit *visit, struct place *place,
		    struct books *books);

/* Charges the thread's present wait up to that time, unless it is only parked. */
void account_catch_up(struct account *account, int64_t until, struct books *books);

/* Charges all that is open up to that time, as at the end of a minute or of the thread. */
void account_settle(struct account *account, int64_t until, struct books *books);

/* Makes the charges final. After that they no longer refer to their accounts. */
void books_close(struct books *books);
