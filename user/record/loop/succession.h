/*
 * How a recorder that stands by follows the one that has the archive. That one may need many
 * seconds to name and write its last samples, so it tells its successor when it stops sampling.
 */
#pragma once

#include <stdbool.h>

enum archive_use {
	ARCHIVE_FREE,
	ARCHIVE_IN_USE,
	ARCHIVE_BEING_LEFT,
};

enum archive_use succession_look(const char *dir);

/* The archive reads as being left until the returned descriptor is closed. It may be -1. */
int succession_announce(const char *dir);
