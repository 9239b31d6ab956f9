/* Profilers of Java write a method and those that were inlined into it as "A.f->B.g->C.h". */
#pragma once

#include "exchange/import/imported.h"

/* Adds a frame for each method, the outermost first. Any other name is one frame. */
void java_chain_add(struct imported *imported, struct lines *lines, char *name,
		    enum frame_kind kind, uint32_t module);
