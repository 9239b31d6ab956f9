/* Reads the name, file and lines of a Java method. */
#pragma once

#include "base/cursor.h"
#include "record/runtimes/hotspot/layout.h"

/* The bytecode index of a position that has none. It gives the method's first line. */
#define NO_BYTECODE (-1)

/* Where a method's names are. */
struct java_method {
	uint64_t constant, pool, holder;
	uint64_t class_name, name; /* Symbols */
};

struct java_method method_find(struct target_memory *memory, const struct hotspot_layout *layout,
			       uint64_t method);

/* Adds the method's frame. Only a place's innermost frame shows its file and line. */
void method_describe(struct target_memory *memory, const struct hotspot_layout *layout,
		     uint64_t method, int32_t bytecode, struct description *description);

/* Consumes one of the compressed integers in line tables and debug information. */
uint32_t take_compressed(struct cursor *stream, bool avoids_zero_bytes);

/* Returns the line of a bytecode from a compressed table, or 0. */
uint32_t line_of_bytecode(struct cursor table, bool avoids_zero_bytes, int32_t bytecode);
