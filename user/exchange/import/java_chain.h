/*
 * Splits the frames in which Java profilers join a method and its inlined calls: "A.f->B.g->C.h".
 */
#pragma once

#include "exchange/import/imported.h"

/*
 * Adds a frame for each method, the outermost first, and may change `name` in doing so. Any other
 * name becomes one frame.
 */
void java_chain_add(struct imported *imported, struct lines *lines, char *name,
		    enum frame_kind kind, uint32_t module);
