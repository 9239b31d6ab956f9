/*
 * Keeps an archive within its limits of age, size and free disk space. It thins the oldest
 * detail first, then deletes the oldest time, and never a file that flamelog did not write.
 */
#pragma once

#include "model/time_span.h"

/* A limit of 0 is turned off. */
struct retention_limits {
	int64_t max_age;
	uint64_t max_bytes;
	uint64_t min_free_bytes;
	/* A share of the file system's size. If it is set, min_free_bytes is ignored. */
	double min_free_share;
};

/* As min_free_bytes, this stands for the default of store/archive/free_space.h. */
#define DEFAULT_FREE_BYTES UINT64_MAX

struct day_total;

/*
 * Tracks the last deletion for lack of free space, until the file system shows the space as free.
 */
struct freeing {
	uint64_t missing_when_done;
	int64_t patience, awaited_until;
};

enum deletion_cause {
	THINNED,
	TOO_OLD,
	TOO_LARGE,
	DISK_TOO_FULL,
	DELETION_CAUSE_COUNT,
};

/* The deletions that have not been logged yet. */
struct deletions {
	uint64_t files;
	struct time_span span;
	int64_t quiet_until;
};

struct retention {
	int folder;
	struct retention_limits limits;
	VEC(struct day_total) days;
	int64_t started, started_since_boot;
	struct freeing freeing;
	int64_t held_up_since; /* 0 unless thinning waits for someone */
	struct deletions deletions[DELETION_CAUSE_COUNT];
	bool doubts_ages, has_future;
};

/* `folder` is a descriptor of the archive. The caller keeps it open, and closes it later. */
void retention_init(struct retention *retention, int folder, struct retention_limits limits);
void retention_free(struct retention *retention);

/*
 * Deletes finished files until the archive is within its limits, or none is left that may go.
 * Returns false if it has put that off, since someone is at work on what must go next.
 */
bool retention_enforce(struct retention *retention);

/*
 * Returns whether the disk has less free space than the limit. Call it after each
 * retention_enforce(), since it also notices whether the deletions have freed any space.
 */
bool retention_is_below_floor(struct retention *retention);
