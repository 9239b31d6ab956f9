/* Puts the ELF parsers together, in the order in which they depend on each other. */
#include <errno.h>

#include "symbolizer/elf/dwarf_lines.h"
#include "symbolizer/elf/elf_symbols.h"
#include "symbolizer/indexer.h"
#include "symbolizer/runtimes/golang.h"
#include "symbolizer/unwind/cfi.h"
#include "symbolizer/unwind/code_flow.h"
#include "symbolizer/unwind/trampolines.h"

int index_binary(struct input binary, const struct index_extensions *extensions, int out)
{
	CLEANUP(elf_file_close) struct elf_file file;
	CLEANUP(builder_free) struct builder builder;
	CLEANUP(folding_free) struct folding folding = {};
	autovec u64_vec function_starts = {};

	builder_init(&builder);
	if (!elf_file_open(&file, binary.bytes, binary.size))
		return extensions->index_other_format(cursor_over(binary.bytes, binary.size),
						      &builder)
			       ? builder_write(&builder, out)
			       : -ENOEXEC;
	elf_read_links(&file, &builder.header.links);
	vec_each(segment, &file.segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			vec_push(&builder.segments,
				 (struct index_segment){ segment->p_offset, segment->p_filesz,
							 segment->p_vaddr });

	if (elf_can_unwind(&file)) {
		cfi_add_rules(&file, &builder);
		builder.header.links.has_debug_info |= go_add_functions(&file, &builder);
	}
	elf_add_symbols(&file, &builder, &function_starts, &folding);
	if (elf_can_unwind(&file)) {
		elf_add_plt_symbols(&file, &builder, &function_starts);
		trampolines_add(&file, &builder);
		extensions->detect(&file, &builder);
		code_flow_add_rules(&file, &builder, &function_starts);
	}
	folding_add_claims(&folding, &builder);
	return builder_write(&builder, out);
}

int index_debug_info(struct input debug_file, struct input dwz_file, int out)
{
	CLEANUP(elf_file_close) struct elf_file file, dwz;
	CLEANUP(builder_free) struct builder builder;
	CLEANUP(folding_free) struct folding folding = {};
	autovec u64_vec function_starts = {};
	bool has_dwz = elf_file_open(&dwz, dwz_file.bytes, dwz_file.size);

	builder_init(&builder);
	if (!elf_file_open(&file, debug_file.bytes, debug_file.size))
		return -ENOEXEC;
	elf_add_symbols(&file, &builder, &function_starts, &folding);
	dwarf_add_lines(&file, has_dwz ? &dwz : NULL, go_add_lines(&file, &builder), &builder,
			&folding);
	folding_add_claims(&folding, &builder);
	return builder_write(&builder, out);
}

int index_read_links(struct input binary, struct elf_links *links)
{
	CLEANUP(elf_file_close) struct elf_file file;

	if (!elf_file_open(&file, binary.bytes, binary.size))
		return -ENOEXEC;
	elf_read_links(&file, links);
	return 0;
}
