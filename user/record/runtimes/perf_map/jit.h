/* Processes that run JIT code: follows each one's perf map, and names its code from that. */
#pragma once

#include "record/objects/objects.h"

void jit_sighted(struct objects *objects, uint64_t key, const struct sighting *sighting);
