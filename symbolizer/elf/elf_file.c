#include "symbolizer/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <zstd.h>

#include "base/text.h"

#define COMPRESSED_WITH_ZSTD 2
#define MAX_UNPACKED_SECTION (1U << 30)
#define MAX_SEGMENTS 64

bool elf_file_open(struct elf_file *file, void *bytes, size_t size)
{
	size_t names = 0;
	GElf_Phdr segment;

	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .bytes = cursor_over(bytes, size) };
	file->elf = size >= sizeof(Elf64_Ehdr) ? elf_memory(bytes, size) : NULL;
	if (elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header) ||
	    file->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	for (int i = 0; i < MAX_SEGMENTS && gelf_getphdr(file->elf, i, &segment); i++)
		vec_push(&file->segments, segment);

	elf_getshdrstrndx(file->elf, &names);
	vec_push(&file->sections, (struct elf_section){ .name = "" });
	for (Elf_Scn *handle = NULL; (handle = elf_nextscn(file->elf, handle));) {
		struct elf_section section = { .handle = handle };

		gelf_getshdr(handle, &section.header);
		section.name = elf_strptr(file->elf, names, section.header.sh_name) ?: "";
		vec_push(&file->sections, section);
	}
	return true;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	vec_each(bytes, &file->unpacked)
		free(*bytes);
	vec_free(&file->unpacked);
	vec_free(&file->segments);
	vec_free(&file->sections);
}

bool elf_can_unwind(const struct elf_file *file)
{
	return file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       (file->header.e_machine == EM_X86_64 || elf_is_arm64(file));
}

struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	vec_each(section, &file->sections)
		if (streq(section->name, name) && section->header.sh_type != SHT_NOBITS)
			return section;
	return NULL;
}

/* libelf supports zstd only from version 0.189, and Debian 12 has 0.188. */
static void unpack_zstd(struct elf_file *file, struct elf_section *section)
{
	size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section->handle, NULL);
	GElf_Chdr packed;

	if (!data || !gelf_getchdr(section->handle, &packed) || data->d_size < header_size ||
	    packed.ch_type != COMPRESSED_WITH_ZSTD || packed.ch_size > MAX_UNPACKED_SECTION)
		return;
	vec_push(&file->unpacked, must_calloc(packed.ch_size, 1));
	if (ZSTD_decompress(vec_last(&file->unpacked), packed.ch_size,
			    (char *)data->d_buf + header_size,
			    data->d_size - header_size) != packed.ch_size)
		return;
	data->d_buf = vec_last(&file->unpacked);
	data->d_size = packed.ch_size;
	data->d_type = ELF_T_BYTE;
	section->header.sh_flags &= ~SHF_COMPRESSED;
	gelf_update_shdr(section->handle, &section->header);
}

struct cursor elf_section_bytes(struct elf_file *file, struct elf_section *section)
{
	if (!section)
		return (struct cursor){};
	if ((section->header.sh_flags & SHF_COMPRESSED) && elf_compress(section->handle, 0, 0) < 0)
		unpack_zstd(file, section);
	gelf_getshdr(section->handle, &section->header);

	Elf_Data *data = elf_getdata(section->handle, NULL);

	if (!data || !data->d_buf || (section->header.sh_flags & SHF_COMPRESSED))
		return (struct cursor){};
	return cursor_over(data->d_buf, data->d_size);
}

struct cursor elf_bytes_at(const struct elf_file *file, uint64_t address)
{
	vec_each(segment, &file->segments) {
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
			struct cursor rest = cursor_from(file->bytes, segment->p_offset);

			rest.left = MIN(rest.left, segment->p_filesz);
			return cursor_from(rest, address - segment->p_vaddr);
		}
	}
	return (struct cursor){ .failed = true };
}

static void add_relocations(const struct elf_file *file, const struct elf_section *section,
			    bool named, relocation_vec *relocations)
{
	const struct elf_section *table = &file->sections.at[section->header.sh_link];
	Elf_Data *entries = elf_getdata(section->handle, NULL);
	Elf_Data *symbols = elf_getdata(table->handle, NULL);
	GElf_Rela entry;

	for (int i = 0; gelf_getrela(entries, i, &entry); i++) {
		uint32_t type = GELF_R_TYPE(entry.r_info);
		const char *name = NULL;
		GElf_Sym symbol;

		if (named == (type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE))
			continue;
		if (gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
			name = elf_strptr(file->elf, table->header.sh_link, symbol.st_name);
		vec_push(relocations,
			 (struct elf_relocation){ entry.r_offset, entry.r_addend, name ?: "" });
	}
}

relocation_vec elf_relocations(const struct elf_file *file, bool named)
{
	relocation_vec relocations = {};

	vec_each(section, &file->sections)
		if (section->header.sh_type == SHT_RELA && (section->header.sh_flags & SHF_ALLOC) &&
		    section->header.sh_link < file->sections.len)
			add_relocations(file, section, named, &relocations);
	return relocations;
}

static void set_build_id(struct build_id *id, const void *bytes, ssize_t size)
{
	if (size > 0 && size <= INDEX_MAX_BUILD_ID) {
		id->size = size;
		memcpy(id->bytes, bytes, size);
	}
}

void elf_read_links(struct elf_file *file, struct elf_links *links)
{
	struct cursor debuglink =
		elf_section_bytes(file, elf_section_named(file, ".gnu_debuglink"));
	struct cursor altlink =
		elf_section_bytes(file, elf_section_named(file, ".gnu_debugaltlink"));
	const void *build_id = NULL;
	ssize_t build_id_size = dwelf_elf_gnu_build_id(file->elf, &build_id);

	*links = (struct elf_links){};
	set_build_id(&links->build_id, build_id, build_id_size);
	links->debuglink_crc = cursor_uint_at(debuglink, debuglink.left - 4, 4);
	snprintf(links->debuglink, sizeof(links->debuglink), "%s", cursor_string(&debuglink));
	snprintf(links->altlink, sizeof(links->altlink), "%s", cursor_string(&altlink));
	set_build_id(&links->alt_build_id, altlink.at, (ssize_t)altlink.left);
	vec_each(segment, &file->segments) {
		struct cursor path = cursor_from(file->bytes, segment->p_offset);

		if (segment->p_type == PT_INTERP)
			snprintf(links->interpreter, sizeof(links->interpreter), "%s",
				 cursor_string(&path));
	}
	links->has_debug_info =
		elf_section_named(file, ".debug_line") || elf_section_named(file, ".zdebug_line");
}
