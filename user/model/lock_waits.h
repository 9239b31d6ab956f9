/*
 * How traced waits for kernel locks are stored. They are the samples of one more event, whose
 * weight is the time waited. docs/format.md describes it.
 */
#pragma once

#include "base/mem.h"

#define LOCK_WAIT_EVENT "lock-wait"
#define LOCK_WAIT_UNIT "wait-ns"
/*
 * A row's samples are the waits that were traced. This counter estimates all waits, traced or not.
 */
#define LOCK_WAIT_COUNTER "waits"

#define WAIT_LENGTH_BITS 40
#define MAX_WAIT_LENGTH ((UINT64_C(1) << WAIT_LENGTH_BITS) - 1)

/* In a stored row, the site's address packs the lock's number and the row's longest wait. */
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
