/*
 * For a runtime's detector: finds functions and variables in a file that has no symbols for
 * them.
 */
#pragma once

#include "symbolizer/elf/elf_file.h"
#include "symbolizer/index/builder.h"

struct functions {
	const struct elf_file *file;
	struct builder *builder;
	span_vec all; /* those with CFI */
	span_vec rules;
};

/* What a function's instructions refer to outside of it, in their order. */
struct references {
	u64_vec calls, jumps, variables;
};

struct functions functions_open(const struct elf_file *file, struct builder *builder);
void functions_close(struct functions *functions);

/* The function that holds the address. Its size is 0 if there is none. */
struct index_span functions_at(const struct functions *functions, uint64_t address);

/* The longest stretch of the function that has one unwind rule, which is that of its body. */
struct index_span functions_body(const struct functions *functions, struct index_span function);
const struct unwind_rule *functions_rule_at(const struct functions *functions, uint64_t address);

struct references functions_references(const struct functions *functions, uint64_t address);
void references_free(struct references *references);

/* Names the function, and the parts that the compiler has split off it, unless symbols do. */
void functions_name(const struct functions *functions, uint64_t address, const char *name);

/* Whether a symbol's name is that of the function, or of a part or a copy of it. */
bool is_function_named(const char *symbol, const char *function);
