/*
 * Works out a function's qualified name from DWARF. GCC gives no linkage name to a function that
 * other files cannot see, so its namespaces and classes are read from the entries that enclose it.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/idmap.h"
#include "symbolizer/index/builder.h"

/* Two caches, keyed by the address at which libdw holds an entry or a string. */
struct dwarf_names {
	struct builder *builder;
	struct idmap known;  /* a name's offset in the index, plus one */
	struct idmap scopes; /* the extents of a scope's members */
};

void dwarf_names_free(struct dwarf_names *names);

/* Adds the name of a function or an inlined call to the index, and returns its offset there. */
uint32_t dwarf_function_name(struct dwarf_names *names, Dwarf_Die *function);

/* Returns the function's linkage name, which is its mangled symbol, or NULL. */
const char *dwarf_linkage_name(Dwarf_Die *function);

/* Returns a string attribute of the entry, or of its declaration or abstract origin, or NULL. */
const char *dwarf_text(Dwarf_Die *die, unsigned attribute);
