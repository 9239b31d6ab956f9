/*
 * Compaction sums an archive's finished minutes into blocks, which make long ranges quick to read.
 * It runs in a child process at idle priority, as the archive's owner and with no privileges.
 */
#pragma once

#include "base/mem.h"

/* Makes every block that is missing, outdated or damaged. Returns false after logging why. */
bool compact_archive(const char *path);

/* Does so for each five minutes as they end, until this process's parent does. */
_Noreturn void compact_forever(const char *path);
