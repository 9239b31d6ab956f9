/*
 * Handles identical code folding, by which a linker or compiler keeps one copy of several functions
 * that have the same code. There is no telling which of them ran, so the copy is named `one |
 * other`, and gets no lines or inlined calls. Aliases are different: they are several names for one
 * function, which keeps the best of them.
 */
#pragma once

#include "symbolizer/index/builder.h"

/* A function's symbol, or its entry in DWARF. */
struct function {
	uint64_t start, end;
	uint32_t name;	 /* an offset in the index's strings */
	uint32_t symbol; /* the mangled name, as an offset in `symbols` */
	uint32_t line;	 /* only from DWARF, and only if other files cannot see the function */
	bool is_local, is_weak, is_assembly;
};

typedef VEC(struct function) function_vec;

/* The parsers fill this in, starting from a zeroed struct. */
struct folding {
	bool linker_can_fold;
	struct buf symbols;
	function_vec listed;	/* from the symbol tables */
	function_vec described; /* from DWARF; named only if they share an address */
	struct dict codeless;	/* the symbols of functions that DWARF defines without code */
};

void folding_free(struct folding *folding);

/* Stores a mangled name, and returns the value for the `symbol` of a struct function. */
uint32_t folding_keep_symbol(struct folding *folding, const char *symbol);

/* Names the folded code, and hides its lines and inlined calls. Call it after all the parsers. */
void folding_add_claims(struct folding *folding, struct builder *builder);
