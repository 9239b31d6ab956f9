#include "symbolizer/dwarf_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/idmap.h"
#include "base/text.h"

#define MAX_NESTING 256

/* libdw gives the same pointer for the same string, so each is looked at once. */
struct unit_reader {
	struct builder *builder;
	struct idmap strings;
	const char *directory;
	Dwarf_Files *files;
	size_t file_count;
};

static uint32_t remembered(struct unit_reader *reader, const char *text,
			   uint32_t (*add)(struct unit_reader *reader, const char *text))
{
	uintptr_t offset_plus_one =
		text ? (uintptr_t)idmap_get(&reader->strings, (uintptr_t)text) : 1;

	if (!offset_plus_one) {
		offset_plus_one = add(reader, text) + (uintptr_t)1;
		idmap_put(&reader->strings, (uintptr_t)text, (void *)offset_plus_one);
	}
	return offset_plus_one - 1;
}

static uint32_t add_path(struct unit_reader *reader, const char *path)
{
	if (path[0] == '/' || !reader->directory || starts_with(path, reader->directory))
		return builder_string(reader->builder, path);

	autofree char *whole = must_asprintf("%s/%s", reader->directory, path);

	return builder_string(reader->builder, whole);
}

static uint32_t add_name(struct unit_reader *reader, const char *name)
{
	return builder_symbol_name(reader->builder, name);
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
			(struct index_line){
				remembered(reader, dwarf_linesrc(row, NULL, NULL), add_path),
				line });
	}
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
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
	const char *name = string_attribute(die, DW_AT_linkage_name) ?:
			   string_attribute(die, DW_AT_MIPS_linkage_name) ?:
			   string_attribute(die, DW_AT_name) ?: "[unknown]";
	Dwarf_Word file = number_attribute(die, DW_AT_call_file);
	const char *path =
		file < reader->file_count ? dwarf_filesrc(reader->files, file, NULL, NULL) : NULL;
	uint32_t number = builder->inlines.len;
	Dwarf_Addr base, start, end;

	vec_push(&builder->inlines, (struct index_inline){
					    .name = remembered(reader, name, add_name),
					    .parent = parent,
					    .call = { remembered(reader, path, add_path),
						      number_attribute(die, DW_AT_call_line) },
				    });
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		claims_add(&builder->inline_claims, start, end, number, depth);
	return number;
}

/* The linker leaves a function that it discarded at address 0, on top of real code. */
static bool was_discarded(Dwarf_Die *function)
{
	Dwarf_Addr start;

	return !dwarf_lowpc(function, &start) && !start;
}

static void add_children(struct unit_reader *reader, Dwarf_Die *die, uint32_t parent,
			 unsigned depth)
{
	Dwarf_Die child;

	if (depth > MAX_NESTING || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine)
			add_children(reader, &child,
				     add_inlined_call(reader, &child, parent, depth), depth + 1);
		else if (tag != DW_TAG_subprogram)
			add_children(reader, &child, parent, depth + 1);
		else if (!was_discarded(&child))
			add_children(reader, &child, INDEX_NO_PARENT, depth + 1);
	} while (!dwarf_siblingof(&child, &child));
}

static Dwarf *open_dwarf(struct elf_file *file)
{
	if (!file)
		return NULL;
	/* This decompresses the sections, in the formats that libdw cannot too. */
	vec_each(section, &file->sections)
		if (starts_with(section->name, ".debug_"))
			elf_section_bytes(file, section);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

void dwarf_add_lines(struct elf_file *file, struct elf_file *alt, bool skip_go,
		     struct builder *builder)
{
	Dwarf *dwarf = open_dwarf(file), *alt_dwarf = open_dwarf(alt);
	struct unit_reader reader = { .builder = builder };
	Dwarf_Die unit;
	uint8_t type;

	if (dwarf && alt_dwarf)
		dwarf_setalt(dwarf, alt_dwarf);
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL);) {
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    (skip_go && dwarf_srclang(&unit) == DW_LANG_Go))
			continue;
		reader.directory = string_attribute(&unit, DW_AT_comp_dir);
		if (dwarf_getsrcfiles(&unit, &reader.files, &reader.file_count))
			reader.file_count = 0;
		add_line_table(&reader, &unit);
		add_children(&reader, &unit, INDEX_NO_PARENT, 0);
	}
	idmap_free(&reader.strings);
	dwarf_end(dwarf);
	dwarf_end(alt_dwarf);
}
