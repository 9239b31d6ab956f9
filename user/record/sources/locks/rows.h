/* Turns traced waits into the rows of their event. */
#pragma once

#include "record/objects/stack_namer.h"
#include "record/sources/locks/tracer.h"

/* Adds the waits of the namer's minute to its profile and its metadata. */
void lock_rows_add(const struct drained_waits *waits, struct stack_namer *namer);
