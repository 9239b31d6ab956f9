/*
 * Compaction sums an archive's finished minutes into blocks, which make long ranges quick to read.
 * It runs in a child process at idle priority, as the archive's owner and with no privileges.
 */
#pragma once

#include "base/mem.h"

/*
 * Makes every block that is missing, outdated or damaged. Unless `max_bytes` is 0, it then brings
 * the archive within that size as a recorder would. Returns false after logging why.
 */
bool compact_archive(const char *path, uint64_t max_bytes);

/* Makes the blocks for each five minutes as they end, until this process's parent does. */
_Noreturn void compact_forever(const char *path);
