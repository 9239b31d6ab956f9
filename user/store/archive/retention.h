/* Deletes an archive's oldest minutes, with their rollups, and nothing that flamelog did not write.
 */
#pragma once

#include "base/vec.h"

/* 0 is no limit. */
struct retention_limits {
	int64_t max_age;
	uint64_t max_bytes;
	uint64_t min_free_bytes;
	double min_free_share; /* of the file system's size, in place of min_free_bytes */
};

/* For min_free_bytes: 1 GiB, or a twentieth of a smaller file system. */
#define DEFAULT_FREE_BYTES UINT64_MAX

struct day_total;

/* What was last deleted for the floor, until free space shows it. */
struct freeing {
	uint64_t missing_when_done;
	int64_t patience, awaited_until;
};

enum deletion_cause {
	TOO_OLD,
	TOO_LARGE,
	DISK_TOO_FULL,
	DELETION_CAUSE_COUNT,
};

/* Those that the log has not told of yet. */
struct deletions {
	uint64_t files;
	int64_t first, last; /* minutes */
	int64_t quiet_until;
};

struct retention {
	int folder;
	struct retention_limits limits;
	VEC(struct day_total) days;
	int64_t started, started_since_boot;
	struct freeing freeing;
	struct deletions deletions[DELETION_CAUSE_COUNT];
	bool doubts_ages, has_future;
};

/* The folder stays the caller's. */
void retention_init(struct retention *retention, int folder, struct retention_limits limits);
void retention_free(struct retention *retention);

/* Brings the archive within its limits, as far as its own finished files allow. */
void retention_enforce(struct retention *retention);

/* Ask it after each enforcing, so that it sees whether the deleting has freed space. */
bool retention_is_below_floor(struct retention *retention);
