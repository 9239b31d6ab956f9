#include "store/archive/folder_locks.h"

#include <errno.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/io.h"

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* No time reaches this minute. */
#define ANNOUNCEMENT ((struct flock){ .l_start = INT32_MAX, .l_len = 1 })

static struct flock minutes_of(struct time_span span)
{
	return (struct flock){ .l_start = span.start / MINUTE,
			       .l_len = (span.end - 1) / MINUTE - span.start / MINUTE + 1 };
}

static int hold(const char *path, struct flock bytes)
{
	int folder = open(path, FOLDER_FLAGS);

	bytes.l_type = F_RDLCK;
	if (folder >= 0)
		fcntl(folder, F_OFD_SETLK, &bytes);
	return folder;
}

static bool is_held(int folder, struct flock bytes)
{
	bytes.l_type = F_WRLCK;
	return !fcntl(folder, F_OFD_GETLK, &bytes) && bytes.l_type == F_RDLCK;
}

int readers_hold(const char *path, struct time_span span)
{
	return hold(path, minutes_of(span));
}

bool readers_are_at(int folder, struct time_span span)
{
	return is_held(folder, minutes_of(span));
}

enum archive_use succession_look(const char *path)
{
	autoclose int folder = open(path, FOLDER_FLAGS);

	if (folder < 0 || !flock(folder, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK)
		return ARCHIVE_FREE;
	return is_held(folder, ANNOUNCEMENT) ? ARCHIVE_BEING_LEFT : ARCHIVE_IN_USE;
}

int succession_announce(const char *path)
{
	return hold(path, ANNOUNCEMENT);
}
