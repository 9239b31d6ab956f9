#include "store/archive/readers.h"

#include "base/clock.h"
#include "base/io.h"

static struct flock lock_of(short type, struct time_span span)
{
	return (struct flock){ .l_type = type,
			       .l_start = span.start / MINUTE,
			       .l_len = (span.end - 1) / MINUTE - span.start / MINUTE + 1 };
}

int readers_hold(const char *path, struct time_span span)
{
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct flock lock = lock_of(F_RDLCK, span);

	if (folder >= 0)
		fcntl(folder, F_OFD_SETLK, &lock);
	return folder;
}

bool readers_are_at(int folder, struct time_span span)
{
	struct flock lock = lock_of(F_WRLCK, span);

	return !fcntl(folder, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}
