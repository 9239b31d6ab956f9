/* How traced waits for kernel locks are stored: as one more event. See docs/format.md. */
#pragma once

#include "base/mem.h"

#define LOCK_WAIT_EVENT "lock-wait"
#define LOCK_WAIT_UNIT "wait-ns"
/* A row's samples are the waits that were traced. This counter has all that they stand for. */
#define LOCK_WAIT_COUNTER "waits"

#define WAIT_LENGTH_BITS 40
#define MAX_WAIT_LENGTH ((UINT64_C(1) << WAIT_LENGTH_BITS) - 1)

/* A site's address holds the lock's number, and the longest wait of its row. */
static inline uint64_t wait_site_address(uint64_t lock, uint64_t longest_ns)
{
	return lock << WAIT_LENGTH_BITS | MIN(longest_ns, MAX_WAIT_LENGTH);
}

static inline uint32_t wait_site_lock(uint64_t address)
{
	return address >> WAIT_LENGTH_BITS;
}

static inline uint64_t wait_site_longest(uint64_t address)
{
	return address & MAX_WAIT_LENGTH;
}
