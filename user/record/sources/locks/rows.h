/* Turns traced waits into rows of the lock-wait event, which docs/format.md describes. */
#pragma once

#include "record/objects/stack_namer.h"
#include "record/sources/locks/tracer.h"

/*
 * Adds the waits of the namer's minute to its profile, and their span and counts to its metadata.
 * Waits that BPF lost have no time, so they are counted in the first minute of the span.
 */
void lock_rows_add(const struct drained_waits *waits, struct stack_namer *namer);
