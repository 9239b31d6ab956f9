/*
 * Linkers and compilers fold functions with the same code into one copy. Which of them ran
 * cannot be told, so the copy is named `one | other`, and has no lines or inlined calls.
 * Aliases, which are several names for one function, keep their best name.
 */
#pragma once

#include "symbolizer/index/builder.h"

/* A function's symbol, or its entry in DWARF. */
struct function {
	uint64_t start, end;
	uint32_t name;	 /* a string of the index */
	uint32_t symbol; /* in `symbols`, before it was demangled */
	uint32_t line;	 /* only from DWARF, and only if other files cannot see the function */
	bool is_local, is_weak, is_assembly;
};

typedef VEC(struct function) function_vec;

struct folding {
	bool is_linker_able;
	struct buf symbols;
	function_vec listed;	/* by symbol tables */
	function_vec described; /* by DWARF; only those that share an address need names */
	struct dict codeless;	/* the symbols of those that DWARF defines, but gives no code */
};

void folding_free(struct folding *folding);

/* The value for a function's `symbol`. */
uint32_t folding_keep_symbol(struct folding *folding, const char *symbol);

/* Names the code that is shared, and hides its lines and inlined calls. */
void folding_add_claims(struct folding *folding, struct builder *builder);
