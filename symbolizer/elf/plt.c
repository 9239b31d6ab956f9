/*
 * Names PLT stubs. Linkers order them in different ways, so each stub is decoded
 * to find the GOT slot that it jumps through, whose relocation has the name.
 */
#include "base/idmap.h"
#include "base/text.h"
#include "symbolizer/elf/elf_symbols.h"

#define STUB_SIZE 16

static uint64_t x86_slot(struct cursor stub, uint64_t address)
{
	const uint8_t *jump = memmem(stub.at, stub.left, "\xff\x25", 2); /* jmp *slot(%rip) */

	if (!jump)
		return 0;
	return address + (jump - stub.at) + 6 +
	       (int32_t)cursor_uint_at(stub, jump - stub.at + 2, 4);
}

static uint64_t arm64_slot(struct cursor stub, uint64_t address)
{
	uint32_t adrp = cursor_uint(&stub, 4), ldr = cursor_uint(&stub, 4);
	int32_t pages = (int32_t)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	return (address & ~0xfffULL) + (int64_t)pages * 0x1000 + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

/* A stub for an indirect function has no symbol, only the address of its resolver. */
static const char *target_name(struct builder *builder, const struct elf_relocation *relocation)
{
	const struct claim *best = NULL;
	uint32_t name;

	if (*relocation->symbol) {
		name = builder_symbol_name(builder, relocation->symbol);
	} else {
		vec_each(claim, &builder->symbols)
			if (claim->start == relocation->addend &&
			    (!best || claim->rank > best->rank))
				best = claim;
		name = best ? best->value : 0;
	}
	return builder->strings.keys.at + name;
}

static void add_stubs(struct elf_file *file, struct elf_section *section, const struct idmap *slots,
		      struct builder *builder, u64_vec *starts)
{
	struct cursor stubs = elf_section_bytes(file, section);
	bool is_arm64 = elf_is_arm64(file);
	/* Stubs that are never bound lazily are 8 bytes long, unless they start with endbr64. */
	size_t size = !is_arm64 && cursor_starts_with(cursor_from(stubs, 6), "\x66\x90", 2)
			      ? 8
			      : STUB_SIZE;

	/* arm64's stubs grow when they check signatures, so every instruction is tried. */
	for (size_t offset = 0; stubs.at && offset + size <= stubs.left;
	     offset += is_arm64 ? 4 : size) {
		uint64_t address = section->header.sh_addr + offset;
		struct cursor stub = cursor_over(stubs.at + offset, size);
		const struct elf_relocation *relocation =
			idmap_get(slots, (is_arm64 ? arm64_slot : x86_slot)(stub, address));

		if (!relocation)
			continue;
		vec_push(starts, address);

		autofree char *name = must_asprintf("%s@plt", target_name(builder, relocation));

		if (name[0] != '@')
			claims_add(&builder->symbols, address, address + size,
				   builder_string(builder, name), RANK_RUNTIME);
	}
}

void elf_add_plt_symbols(struct elf_file *file, struct builder *builder, u64_vec *function_starts)
{
	autovec relocation_vec relocations = elf_relocations(file, true);
	CLEANUP(idmap_free) struct idmap slots = {};

	vec_each(relocation, &relocations)
		if (relocation->address && !idmap_get(&slots, relocation->address))
			idmap_put(&slots, relocation->address, relocation);
	vec_each(section, &file->sections)
		if (starts_with(section->name, ".plt") || streq(section->name, ".iplt"))
			add_stubs(file, section, &slots, builder, function_starts);
}
