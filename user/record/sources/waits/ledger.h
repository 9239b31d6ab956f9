/* Keeps the account of every thread in scope, by merging each round's visits into its list. */
#pragma once

#include "record/sources/waits/account.h"

/* What a round needs of a thread that has not changed. The account itself stays out of the cache.
 */
struct listed_thread {
	uint32_t tid, stamp;
	/* An incomplete stack is taken again, since its tables and names may have come. */
	uint32_t retries;
	int64_t retry_at; /* 0 for never */
	struct account *account;
};

typedef VEC(struct listed_thread) thread_list;

struct ledger {
	struct wait_places places;
	struct books books;
	thread_list threads, next;   /* by ID: as of the last round, and of this one so far */
	size_t merged;		     /* how many of `threads` this round has passed */
	VEC(struct account *) ended; /* charges refer to these until the drain */
	/* In this round: the whole visits, and those of them that were a first look or a retry. */
	uint32_t visits, one_off_visits;
	int64_t latest_time; /* no visit counts as later than this */
};

void ledger_init(struct ledger *ledger, const struct objects *objects,
		 const struct kernel_names *kernel);
void ledger_free(struct ledger *ledger);

/* Fills in the table of expected threads, and returns how many it has. */
size_t ledger_start_round(struct ledger *ledger, int64_t now, struct expected_thread *expected);
/* It is a visit_taker. */
void ledger_take_visit(void *context, uint32_t tid, const struct visit *visit);
void ledger_end_round(struct ledger *ledger);

/* What the ledger has gathered for one drain. */
struct ledger_page {
	charge_vec charges;
	unnamed_places unnamed;
};

/*
 * Call it between rounds. The caller gets, and frees, what is due up to the last round. With
 * `settles`, that is everything, and otherwise parked threads wait.
 */
struct ledger_page ledger_turn_page(struct ledger *ledger, bool settles);
