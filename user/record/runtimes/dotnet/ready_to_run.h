/* Indexes a ReadyToRun file: an assembly whose methods have been compiled ahead of time. */
#pragma once

#include "base/cursor.h"
#include "symbolizer/index/builder.h"

bool ready_to_run_index(struct cursor file, struct builder *builder);
