#include "symbolizer/elf/dwarf_lines.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbolizer/elf/dwarf_names.h"

#define MAX_NESTING 256

/* One range of a function's code. */
struct function_range {
	uint64_t start, end;
	Dwarf_Die die;
	bool is_assembly;
};

struct unit_reader {
	struct builder *builder;
	struct folding *folding;
	struct dwarf_names names;
	struct idmap paths;
	VEC(struct function_range) ranges;
	const char *directory;
	Dwarf_Files *files;
	size_t file_count;
	bool is_assembly;
};

static uint32_t add_path(struct unit_reader *reader, const char *path)
{
	if (path[0] == '/' || !reader->directory || starts_with(path, reader->directory))
		return builder_string(reader->builder, path);

	autofree char *whole = must_asprintf("%s/%s", reader->directory, path);

	return builder_string(reader->builder, whole);
}

/* libdw returns the same pointer for the same path, so the pointer serves as a cache's key. */
static uint32_t path_string(struct unit_reader *reader, const char *path)
{
	uintptr_t offset_plus_one =
		path ? (uintptr_t)idmap_get(&reader->paths, (uintptr_t)path) : 1;

	if (!offset_plus_one) {
		offset_plus_one = add_path(reader, path) + (uintptr_t)1;
		idmap_put(&reader->paths, (uintptr_t)path, (void *)offset_plus_one);
	}
	return offset_plus_one - 1;
}

static span_vec unit_extent(Dwarf_Die *unit)
{
	autovec claim_vec ranges = {};
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &start, &end)) > 0;)
		if (start)
			claims_add(&ranges, start, end, 0, 0);
	return claims_resolve(&ranges);
}

static void add_line_table(struct unit_reader *reader, Dwarf_Die *unit)
{
	autovec span_vec extent = unit_extent(unit);
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(unit, &rows, &count))
		return;
	for (size_t i = 0; i + 1 < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		Dwarf_Addr start, end;
		bool ends_sequence;
		int line;

		if (dwarf_lineendsequence(row, &ends_sequence) || ends_sequence ||
		    dwarf_lineaddr(row, &start) ||
		    dwarf_lineaddr(dwarf_onesrcline(rows, i + 1), &end) ||
		    dwarf_lineno(row, &line) || line <= 0 || start >= end)
			continue;
		/* Rows of discarded functions, or at the very end of a sequence, cover nothing. */
		if (!spans_cover(&extent, start))
			continue;
		builder_add_line(
			reader->builder, start, end,
			(struct index_line){ path_string(reader, dwarf_linesrc(row, NULL, NULL)),
					     line });
	}
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
	return value;
}

static uint32_t add_inlined_call(struct unit_reader *reader, Dwarf_Die *die, uint32_t parent,
				 unsigned depth)
{
	struct builder *builder = reader->builder;
	Dwarf_Word file = number_attribute(die, DW_AT_call_file);
	const char *path =
		file < reader->file_count ? dwarf_filesrc(reader->files, file, NULL, NULL) : NULL;
	uint32_t number = builder->inlines.len;
	Dwarf_Addr base, start, end;

	vec_push(&builder->inlines, (struct index_inline){
					    .name = dwarf_function_name(&reader->names, die),
					    .parent = parent,
					    .call = { path_string(reader, path),
						      number_attribute(die, DW_AT_call_line) },
				    });
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		claims_add(&builder->inline_claims, start, end, number, depth);
	return number;
}

static const char *symbol_of(Dwarf_Die *function)
{
	return dwarf_linkage_name(function) ?: dwarf_text(function, DW_AT_name) ?: "";
}

/*
 * Notes a function that DWARF defines without code, as it does one that was folded away. A header's
 * `extern inline` function is skipped, since it says nothing about the symbol of that name.
 */
static void add_codeless(struct unit_reader *reader, Dwarf_Die *function)
{
	if (dwarf_hasattr(function, DW_AT_inline) &&
	    dwarf_hasattr_integrate(function, DW_AT_external))
		return;

	const char *symbol = symbol_of(function);

	if (!starts_with(symbol, "_Z") && !starts_with(symbol, "_R"))
		dict_add_text(&reader->folding->codeless, symbol);
}

/*
 * Returns whether the function has code. A linker leaves a discarded function at address 0 or 1, on
 * top of real code. The ranges are used to tell, because BOLT sets every DW_AT_low_pc to 0.
 */
static bool add_function(struct unit_reader *reader, Dwarf_Die *function)
{
	size_t count = reader->ranges.len;
	Dwarf_Addr base, start, end;

	if (dwarf_hasattr(function, DW_AT_declaration))
		return false;
	for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;)
		if (start > 1 && start < end)
			vec_push(&reader->ranges, (struct function_range){ start, end, *function,
									   reader->is_assembly });
	if (reader->ranges.len == count)
		add_codeless(reader, function);
	return reader->ranges.len > count;
}

/* A function without code can still hold a class whose methods have some. */
static void add_children(struct unit_reader *reader, Dwarf_Die *die, uint32_t parent, bool has_code,
			 unsigned depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			add_children(reader, &child, INDEX_NONE, add_function(reader, &child),
				     depth + 1);
		else if (tag == DW_TAG_inlined_subroutine && has_code)
			add_children(reader, &child,
				     add_inlined_call(reader, &child, parent, depth), true,
				     depth + 1);
		else
			add_children(reader, &child, parent, has_code, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static int compare_starts(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct function_range *)a)->start,
		       ((const struct function_range *)b)->start);
}

static void describe_functions(struct unit_reader *reader)
{
	vec_sort(&reader->ranges, compare_starts, NULL);
	vec_each(range, &reader->ranges) {
		struct function function = { range->start, range->end,
					     .is_assembly = range->is_assembly };
		int line = 0;

		function.symbol = folding_keep_symbol(reader->folding, symbol_of(&range->die));
		if ((range > reader->ranges.at && range[-1].start == range->start) ||
		    (range < &vec_last(&reader->ranges) && range[1].start == range->start)) {
			function.name = dwarf_function_name(&reader->names, &range->die);
			dwarf_decl_line(&range->die, &line);
			if (!dwarf_hasattr_integrate(&range->die, DW_AT_external))
				function.line = MAX(line, 1);
		}
		vec_push(&reader->folding->described, function);
	}
}

static Dwarf *open_dwarf(struct elf_file *file)
{
	if (!file)
		return NULL;
	/* Decompress the sections first, since libdw may not support their format. */
	vec_each(section, &file->sections)
		if (starts_with(section->name, ".debug_"))
			elf_section_bytes(file, section);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

void dwarf_add_lines(struct elf_file *file, struct elf_file *alt, bool skip_go,
		     struct builder *builder, struct folding *folding)
{
	Dwarf *dwarf = open_dwarf(file), *alt_dwarf = open_dwarf(alt);
	struct unit_reader reader = { builder, folding, .names.builder = builder };
	Dwarf_Die unit;
	uint8_t type;

	if (dwarf && alt_dwarf)
		dwarf_setalt(dwarf, alt_dwarf);
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL);) {
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    (skip_go && dwarf_srclang(&unit) == DW_LANG_Go))
			continue;
		reader.directory = dwarf_text(&unit, DW_AT_comp_dir);
		reader.is_assembly = dwarf_srclang(&unit) == DW_LANG_Mips_Assembler;
		if (dwarf_getsrcfiles(&unit, &reader.files, &reader.file_count))
			reader.file_count = 0;
		add_line_table(&reader, &unit);
		add_children(&reader, &unit, INDEX_NONE, false, 0);
	}
	describe_functions(&reader);
	vec_free(&reader.ranges);
	idmap_free(&reader.paths);
	dwarf_names_free(&reader.names);
	dwarf_end(dwarf);
	dwarf_end(alt_dwarf);
}
