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

/* A row of waits has this in place of an address. The archive keeps either in one column. */
struct waited_lock {
	uint64_t longest_ns : WAIT_LENGTH_BITS;	 /* of the row's waits */
	uint64_t number : 64 - WAIT_LENGTH_BITS; /* tells the lock from others of its name */
};
