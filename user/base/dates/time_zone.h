/* Looks up the abbreviations of time zones, such as "CET". */
#pragma once

#include <time.h>

#include "base/mem.h"

/*
 * Sets `offset` to the zone's offset, in seconds east of UTC. The local zone's own names come
 * first, with the meaning that they had nearest to the time `around`. Returns false if the name is
 * not a local one, and is unknown or stands for several zones.
 */
bool time_zone_offset(const char *name, time_t around, long *offset);
