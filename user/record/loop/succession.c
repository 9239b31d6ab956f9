/* A writer has flock() on the folder. To announce, it adds a lock of fcntl(), which is apart. */
#include "record/loop/succession.h"

#include <errno.h>
#include <stdint.h>
#include <sys/file.h>

#include "base/io.h"

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* Readers lock a byte for each minute since 1970. No time reaches this one. */
#define ANNOUNCEMENT .l_start = INT32_MAX, .l_len = 1

enum archive_use succession_look(const char *dir)
{
	autoclose int folder = open(dir, FOLDER_FLAGS);
	struct flock lock = { .l_type = F_WRLCK, ANNOUNCEMENT };

	if (folder < 0 || !flock(folder, LOCK_SH | LOCK_NB) || errno != EWOULDBLOCK)
		return ARCHIVE_FREE;
	return !fcntl(folder, F_OFD_GETLK, &lock) && lock.l_type == F_RDLCK ? ARCHIVE_BEING_LEFT
									    : ARCHIVE_IN_USE;
}

int succession_announce(const char *dir)
{
	int folder = open(dir, FOLDER_FLAGS);

	fcntl(folder, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK, ANNOUNCEMENT });
	return folder;
}
