/* How much disk space flamelog leaves free for others, unless the user has chosen an amount. */
#pragma once

#include <sys/statvfs.h>

#include "base/mem.h"

/* Returns 1 GiB, or a twentieth of the file system if that is less. */
static inline uint64_t default_free_floor(const struct statvfs *disk)
{
	return MIN(UINT64_C(1) << 30, disk->f_blocks * disk->f_frsize / 20);
}
