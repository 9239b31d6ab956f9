/* An ELF file in memory, through libelf: its sections, its segments and its links to others. */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "symbolizer/index/format.h"

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	struct cursor bytes;
	VEC(GElf_Phdr) segments;
	VEC(struct elf_section) sections; /* by section number */
	VEC(void *) unpacked;
};

/* libelf may write to the bytes, which must outlive the file. False if they are not ELF. */
bool elf_file_open(struct elf_file *file, void *bytes, size_t size);
void elf_file_close(struct elf_file *file);

/* Whether the file is for one of the two architectures whose stacks can be unwound. */
bool elf_can_unwind(const struct elf_file *file);

static inline bool elf_is_arm64(const struct elf_file *file)
{
	return file->header.e_machine == EM_AARCH64;
}

/* NULL if there is none with content. */
struct elf_section *elf_section_named(const struct elf_file *file, const char *name);

/* The content, decompressed. Empty for NULL or for a damaged section. */
struct cursor elf_section_bytes(struct elf_file *file, struct elf_section *section);

/* The bytes from an address to the end of its segment. */
struct cursor elf_bytes_at(const struct elf_file *file, uint64_t address);

struct elf_relocation {
	uint64_t address;
	uint64_t addend;
	const char *symbol; /* "" for a relative one */
};

typedef VEC(struct elf_relocation) relocation_vec;

/* What the dynamic linker would write. With `named`, only those with a symbol or a resolver. */
relocation_vec elf_relocations(const struct elf_file *file, bool named);

void elf_read_links(struct elf_file *file, struct elf_links *links);
