/* Finds the methods that were inlined at a place in a compiled Java method. */
#pragma once

#include "record/runtimes/hotspot/layout.h"

/* Whether the compiled method that BPF saw is still there. */
bool compiled_method_lives(struct target_memory *memory, const struct hotspot_layout *layout,
			   const struct hotspot_question *question);

bool compiled_method_describe(struct target_memory *memory, const struct hotspot_layout *layout,
			      const struct hotspot_question *question,
			      struct description *description);
