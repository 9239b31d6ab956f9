/*
 * In V8 12.9 and most of 13.6, Maglev's code has no table of positions. But each of its calls has a
 * translation: a program that rebuilds the interpreter's frames if the code is thrown away.
 */
#pragma once

#include "base/cursor.h"
#include "record/reader/reader.h"

struct translated_frame {
	uint32_t literal; /* the number of its function */
	int32_t bytecode;
};

/* Outermost first. */
struct translated_frames {
	struct translated_frame at[MAX_PLACE_FRAMES];
	size_t count;
};

/* Whether the translations of that release of V8, such as 1306, can be read. */
bool translations_are_known(uint32_t release);

/* Reads the translation at that offset among all of one function's. False if it is malformed. */
bool translation_read(struct cursor all, uint32_t offset, uint32_t release,
		      struct translated_frames *frames);

/* The calls on either side of an offset in Maglev's code, as numbers of translations or -1. */
struct neighbour_calls {
	int32_t before, after;
	bool is_exact; /* `after` returns to the offset */
};

struct neighbour_calls safepoints_find(struct cursor table, uint32_t release, uint64_t offset);
