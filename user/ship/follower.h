/*
 * Follows an archive as it grows, and sends each finished file to a destination. It works in
 * rounds: it lists the files, and passes the new ones on, a day at a time. After a failure it waits
 * and tries again, so a destination may get a file more than once.
 */
#pragma once

#include "base/dict.h"
#include "ship/ledger.h"
#include "store/archive/chunk.h"

/* Finished files of one day that the destination has not yet confirmed. */
struct file_batch {
	const struct archive_file *files;
	size_t count;
	struct follower *follower;
};

struct destination {
	const char *name, *url;
	/* These three return false after a failure, and describe it in `problem`. */
	bool (*prepare)(struct destination *destination); /* at the start of each round */
	bool (*send)(struct destination *destination, const struct file_batch *batch);
	bool (*finish)(struct destination *destination); /* at the end of each round; may be NULL */
	void (*close)(struct destination *destination);
	/* If it is set, this logs the counts after the first round, in place of the follower. */
	void (*tell_outcome)(const struct destination *destination);
	const char *problem;
	/* May be NULL. The follower locks it after `prepare`, trims it, and heeds its failures. */
	struct ledger *ledger;
	int64_t max_age; /* older minutes are not sent; 0 for no limit */
	uint64_t minutes_sent, samples_sent, minutes_skipped;
	/* A destination may set the rest during a round. */
	uint64_t refusals;  /* requests that the server has refused, and that are not tried again */
	int64_t least_wait; /* before the next try, because the server has asked for it */
	bool has_advanced;  /* something was taken, so a failure is not one more in a row */
	bool can_go_on;	    /* the batch has failed, but later ones may not */
};

/*
 * Reads one of the batch's files, as chunks_read() does. If it cannot be read, the follower logs a
 * warning and offers it again later, and this returns false.
 */
bool file_batch_read(const struct file_batch *batch, const struct archive_file *file,
		     struct chunk_request request);

struct follow_options {
	string_vec dirs;
	int64_t interval;
	bool once;
	/* Whether `dirs` are bundles. If not, any bundle among their files is left out. */
	bool are_bundles;
};

/* With `once`, returns whether everything was sent. Otherwise it never returns. */
bool follow(const struct follow_options *options, struct destination *destination);
