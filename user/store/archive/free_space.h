/* The free space that is left to others, unless the user has chosen an amount. */
#pragma once

#include <sys/statvfs.h>

#include "base/mem.h"

/* 1 GiB, or a twentieth of a smaller file system. */
static inline uint64_t default_free_floor(const struct statvfs *disk)
{
	return MIN(UINT64_C(1) << 30, disk->f_blocks * disk->f_frsize / 20);
}
