/* Has the files that a recording is sure to need indexed before its first sample. */
#pragma once

#include "record/objects/objects.h"

void preload_command(struct objects *objects, const char *command);
void preload_process(struct objects *objects, uint32_t pid);
