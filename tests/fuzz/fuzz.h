/* What the libFuzzer targets share. */
#pragma once

#include "tests/tools/host_unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Uses an index as the recorder would, around the addresses that it has. Closes it. */
static inline void use_index(struct index *index)
{
	struct cursor spans = index ? index_section(index, INDEX_SYMBOLS) : (struct cursor){};
	struct inlined_call calls[MAX_INLINE_DEPTH];
	size_t length = 0;

	for (int i = 0; i < 64 && spans.left; i++, cursor_take(&spans, 8)) {
		uint64_t address = index_address(index, cursor_uint(&spans, 8));
		struct source_line line;
		struct symbol symbol;

		length += rule_for_offset(index, address).kind;
		if (index_find_symbol(index, address, &symbol) && symbol.name)
			length += strlen(symbol.name);
		if (index_find_line(index, address, &line))
			length += strlen(line.file);
		for (size_t count = index_find_inlines(index, address, calls); count--;)
			length += strlen(calls[count].name) + strlen(calls[count].call.file);
	}
	__asm__ volatile("" : : "r"(length));
	index_close(index);
}
