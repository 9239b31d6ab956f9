/*
 * The archive's top folder, which a writer keeps open and locked. If someone deletes the folder or
 * moves it away, it is made again with the same owner and mode. The writer may be root, so it never
 * enters a link or another user's folder that has appeared in its place.
 */
#pragma once

#include <sys/stat.h>

#include "base/vec.h"

struct file_owner {
	uid_t uid;
	gid_t gid;
};

struct home {
	char *path;		/* absolute, and without links */
	int folder;		/* a descriptor, whose number survives home_restore() */
	VEC(struct stat) steps; /* the last known status of each folder on the path */
	int last_error;
};

/*
 * Opens and locks the folder. A missing one is created, and given to `owner` unless that is NULL.
 * Returns 0, or a negative errno after logging why.
 */
int home_open(const char *path, const struct file_owner *owner, struct home *home);
void home_close(struct home *home);

/*
 * Makes sure that the descriptor refers to a folder that exists, at the original path if possible.
 * Returns 0 or a negative errno: -EBUSY if the folder is gone and something else is in its place,
 * and -ESTALE if this process will never be able to create another.
 */
int home_restore(struct home *home);

static inline struct file_owner home_owner(const struct home *home)
{
	return (struct file_owner){ vec_last(&home->steps).st_uid, vec_last(&home->steps).st_gid };
}

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
