/* Reads the sections, segments and links of an ELF file in memory, through libelf. */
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

/*
 * Parses the headers. Returns false unless the bytes are a little-endian ELF file. libelf may write
 * to the bytes, and they must outlive the struct. Call elf_file_close() even after a failure.
 */
bool elf_file_open(struct elf_file *file, void *bytes, size_t size);
void elf_file_close(struct elf_file *file);

/* Returns whether the file is for x86-64 or arm64, the architectures that can be unwound. */
bool elf_can_unwind(const struct elf_file *file);

static inline bool elf_is_arm64(const struct elf_file *file)
{
	return file->header.e_machine == EM_AARCH64;
}

/* Returns the section of that name, or NULL if it is missing or has no bytes in the file. */
struct elf_section *elf_section_named(const struct elf_file *file, const char *name);

/* Returns a section's bytes, decompressed. A NULL or damaged section gives an empty cursor. */
struct cursor elf_section_bytes(struct elf_file *file, struct elf_section *section);

/* Returns the bytes from an address to the end of its segment, or a failed cursor. */
struct cursor elf_bytes_at(const struct elf_file *file, uint64_t address);

struct elf_relocation {
	uint64_t address;
	uint64_t addend;
	const char *symbol; /* "" for a relative one */
};

typedef VEC(struct elf_relocation) relocation_vec;

/*
 * Returns dynamic relocations, which the caller frees. If `named` is false they are the relative
 * ones. If it is true they are all the others, which refer to a symbol or a resolver.
 */
relocation_vec elf_relocations(const struct elf_file *file, bool named);

/*
 * Reads the build ID, the debuglink, the altlink and the interpreter. A missing one is left empty.
 */
void elf_read_links(struct elf_file *file, struct elf_links *links);
