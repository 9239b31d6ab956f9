/*
 * The folder that a writer holds, locked. If it is deleted or moved away, it is made again as it
 * was. The writer may be root, so a link or a stranger's folder in its place is never entered.
 */
#pragma once

#include <sys/stat.h>

#include "base/vec.h"

struct owner {
	uid_t uid;
	gid_t gid;
};

struct home {
	char *path;		/* absolute, and without links */
	int folder;		/* it keeps its number when the folder is made again */
	VEC(struct stat) steps; /* of each folder on the path, as it was */
	int last_error;
};

/* A missing folder is made, for `owner` unless that is NULL. Logs its errors. */
int home_open(const char *path, const struct owner *owner, struct home *home);
void home_close(struct home *home);

/*
 * Sees to it that the descriptor is of a folder that exists, at the path if it can be. -EBUSY if
 * the folder is gone and its place is taken. -ESTALE if this process can never make another.
 */
int home_restore(struct home *home);

static inline struct owner home_owner(const struct home *home)
{
	return (struct owner){ vec_last(&home->steps).st_uid, vec_last(&home->steps).st_gid };
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
