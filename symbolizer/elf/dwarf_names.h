/*
 * The whole name of a function in DWARF. GCC gives no linkage name to one that other files
 * cannot see, so its namespaces and classes are read from the entries around it.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/idmap.h"
#include "symbolizer/index/builder.h"

/* Both maps are keyed by where libdw holds an entry or a string. */
struct dwarf_names {
	struct builder *builder;
	struct idmap known;  /* the offset in the index, plus one */
	struct idmap scopes; /* the extents of a scope's members */
};

void dwarf_names_free(struct dwarf_names *names);

/* The name of a function or an inlined call, as a string of the index. */
uint32_t dwarf_function_name(struct dwarf_names *names, Dwarf_Die *function);

/* The function's linkage name, or NULL. */
const char *dwarf_linkage_name(Dwarf_Die *function);

/* NULL if neither the entry nor those that it completes have the attribute. */
const char *dwarf_text(Dwarf_Die *die, unsigned attribute);
