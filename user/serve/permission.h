/*
 * Works out whether another user could read an archive. The server has no right to become that user
 * and try, so this applies the kernel's rules to the files' owners, modes and access control lists.
 */
#pragma once

#include "base/vec.h"

/* Returns true if the archive has files, and the user could read them all. It may block. */
bool user_could_read(uid_t user, const char *archive);
