/* What the abbreviation of a time zone means. */
#pragma once

#include <time.h>

#include "base/mem.h"

/* In seconds east of UTC, around that time. False if the name is not local, nor has one meaning. */
bool time_zone_offset(const char *name, time_t around, long *offset);
