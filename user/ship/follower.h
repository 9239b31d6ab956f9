/* Follows an archive, and gives each finished file to a destination until that has taken it. */
#pragma once

#include "base/dict.h"
#include "store/archive/chunk.h"

/* Some files of one day. The destination gets them again until it says that it has them. */
struct file_batch {
	const struct archive_file *files;
	size_t count;
	struct follower *follower;
};

struct destination {
	const char *name, *url;
	/* Both return false after a failure, which `problem` then names. */
	bool (*prepare)(struct destination *destination); /* at the start of each round */
	bool (*send)(struct destination *destination, const struct file_batch *batch);
	bool (*finish)(struct destination *destination); /* optional; at its end */
	void (*close)(struct destination *destination);
	const char *problem;
	int64_t max_age; /* of the minutes that it takes, or 0 */
	uint64_t minutes_sent, samples_sent, minutes_skipped;
};

/* Reads one of its files, whole. The follower tells of one that cannot be read, and tries later. */
void file_batch_read(const struct file_batch *batch, const struct archive_file *file,
		     void (*take)(void *context, struct chunk *chunk), void *context);

struct follow_options {
	string_vec dirs;
	int64_t interval;
	bool once;
	bool are_bundles; /* the dirs; else any bundle among their files is left out */
};

/* Returns only with `once`, and then whether all was sent. */
bool follow(const struct follow_options *options, struct destination *destination);
