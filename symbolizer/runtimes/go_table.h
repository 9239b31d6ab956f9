/* Reads the function table that every Go program carries, stripped or not: Go 1.18 and later. */
#pragma once

#include "symbolizer/elf/elf_file.h"

struct go_table {
	uint64_t function_count;
	uint64_t text;
	uint32_t instruction_size;
	bool is_before_1_20;
	struct cursor names, unit_files, file_names, pc_tables, functions;
	struct cursor function_data;
};

struct go_function {
	uint64_t start, end;
	const char *name;
	uint32_t frame_sizes, files, lines, inline_numbers; /* offsets of pc tables, or 0 */
	uint32_t first_file;
	struct cursor inline_tree;
	bool is_root, switches_stacks;
};

struct go_inlined_call {
	const char *name;
	uint64_t site; /* an address whose own line and caller are the call's */
};

/* A pc table gives each range of a function's code one value. */
struct go_range {
	uint64_t start, end;
	int32_t value;
};

typedef VEC(struct go_range) go_range_vec;

bool go_table_open(struct elf_file *file, struct go_table *table);
bool go_table_function(const struct go_table *table, uint64_t number, struct go_function *function);
bool go_table_inlined_call(const struct go_table *table, const struct go_function *function,
			   uint32_t number, struct go_inlined_call *call);

/* Replaces the content of `ranges`. */
void go_table_ranges(const struct go_table *table, const struct go_function *function,
		     uint32_t pc_table, go_range_vec *ranges);

/* NULL unless a name starts at that offset. */
const char *go_table_name(const struct go_table *table, uint32_t offset);
const char *go_table_file(const struct go_table *table, const struct go_function *function,
			  int32_t number);
