/*
 * What processes tell each other by locking an archive's folder. The writer has flock() on it. The
 * rest are shared locks of fcntl(), in which byte N stands for the Nth minute since 1970.
 */
#pragma once

#include "model/time_span.h"

/*
 * A reader holds the time that it reads, so that it is not thinned under it. The first returns a
 * descriptor that holds the time until it is closed, or -1.
 */
int readers_hold(const char *path, struct time_span span);
bool readers_are_at(int folder, struct time_span span);

enum archive_use {
	ARCHIVE_FREE,
	ARCHIVE_IN_USE,
	ARCHIVE_BEING_LEFT,
};

enum archive_use succession_look(const char *path);

/*
 * A recorder may need many seconds to name and write its last samples, so it tells one that stands
 * by when it stops sampling. That holds until the returned descriptor is closed. It may be -1.
 */
int succession_announce(const char *path);
