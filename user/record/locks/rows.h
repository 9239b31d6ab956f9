/* Turns traced waits into the rows of their event. */
#pragma once

#include "record/locks/tracer.h"
#include "record/objects/stack_namer.h"

/* What all metadata of the waits share, given those of the recording's first event. */
void lock_rows_describe(const struct metadata *first, struct metadata *settings);

/* Adds the waits of the namer's minute to its profile and its metadata. */
void lock_rows_add(const struct lock_harvest *harvest, struct stack_namer *namer);
