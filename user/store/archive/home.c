#include "store/archive/home.h"

#include <errno.h>
#include <sys/file.h>

#include "base/io.h"
#include "base/log.h"
#include "store/format/format.h"

#define FOLDER_FLAGS (O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static bool is_locked_by_another(int folder)
{
	return flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
}

/* Returns where the next component of the path ends, given where the last one ended. */
static size_t next_step(const char *path, size_t length)
{
	return strchrnul(path + length + 1, '/') - path;
}

static int remember_steps(struct home *home)
{
	for (size_t length = 0; home->path[length];) {
		length = next_step(home->path, length);

		autofree char *step = must_asprintf("%.*s", (int)length, home->path);

		if (stat(step, vec_grow_to(&home->steps, home->steps.len)))
			return -errno;
	}
	return 0;
}

int home_open(const char *path, const struct file_owner *owner, struct home *home)
{
	bool is_new = access(path, F_OK);
	int error = make_directories(path, FOLDER_MODE);
	int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_new ? O_NOFOLLOW : 0);

	*home = (struct home){ .folder = error ? -1 : open(path, flags) };
	if (home->folder < 0 || (is_new && owner && fchown(home->folder, owner->uid, owner->gid)) ||
	    faccessat(home->folder, ".", W_OK, AT_EACCESS) ||
	    !(home->path = realpath(path, NULL)) || (error = remember_steps(home))) {
		error = error ? -error : errno;
		home_close(home);
		return fail(error, "cannot write to %s: %s. Choose another folder with --dir", path,
			    strerror(error));
	}
	if (!is_locked_by_another(home->folder))
		return 0;
	home_close(home);
	return fail(EBUSY, "another recorder is writing to %s. Choose another folder with --dir",
		    path);
}

void home_close(struct home *home)
{
	close_at(&home->folder);
	vec_free(&home->steps);
	free(home->path);
	home->path = NULL;
}

/* Returns a descriptor of the folder, which it makes if it is missing. */
static int enter_step(int parent, const char *name, const struct stat *before)
{
	bool is_new = !mkdirat(parent, name, 0700);

	if (!is_new && errno != EEXIST)
		return -errno;

	autoclose int folder = openat(parent, name, FOLDER_FLAGS | (is_new ? O_RDONLY : O_PATH));
	struct stat status;

	if (folder < 0 || fstat(folder, &status))
		return errno == ENOTDIR || errno == ELOOP ? -EBUSY : -errno;
	if (status.st_uid != before->st_uid && status.st_uid != geteuid() && status.st_uid)
		return -EBUSY;
	if (is_new && fchown(folder, before->st_uid, before->st_gid))
		log_debug("cannot give %s back to its owner: %m", name);
	if (is_new && fchmod(folder, before->st_mode & ALLPERMS))
		return -errno;
	return take_fd(&folder);
}

static int make_again(struct home *home)
{
	autofree char *path = must_strdup(home->path);
	autoclose int place = open("/", O_PATH | FOLDER_FLAGS);
	char *rest = path + 1;
	struct stat status;

	vec_each(before, &home->steps) {
		int inner = enter_step(place, strsep(&rest, "/"), before);

		if (inner < 0)
			return inner;
		close(place);
		place = inner;
	}

	autoclose int folder = openat(place, ".", O_RDONLY | FOLDER_FLAGS);

	if (folder < 0 || fstat(folder, &status) || faccessat(folder, ".", W_OK, AT_EACCESS))
		return -errno;
	/* If the folder was a mount point, the mount still shows the deleted folder. */
	if (!status.st_nlink)
		return -EROFS;
	if (is_locked_by_another(folder))
		return -EBUSY;
	return dup3(folder, home->folder, O_CLOEXEC) < 0 ? -errno : 0;
}

int home_restore(struct home *home)
{
	struct stat held, named;
	bool exists = !fstat(home->folder, &held) && held.st_nlink;

	if (exists && !stat(home->path, &named) && is_same_file(&held, &named)) {
		vec_last(&home->steps) = held;
		home->last_error = 0;
		return 0;
	}

	int error = make_again(home);
	const char *fate = exists ? "moved away" : "deleted";

	if (!error)
		log_warning("%s was %s. Recording goes on in a new folder of that name", home->path,
			    fate);
	else if (error != home->last_error)
		log_warning("%s was %s, and cannot be made again: %s%s", home->path, fate,
			    error == -EBUSY ? "a link, or a folder of another user or recorder, "
					      "is in its place"
					    : strerror(-error),
			    exists ? ". Recording goes on in the moved folder" : "");
	home->last_error = error;
	if (exists)
		return 0;
	return error == -EROFS || error == -EACCES || error == -EPERM ? -ESTALE : error;
}
