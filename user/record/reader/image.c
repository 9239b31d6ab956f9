#include "record/reader/image.h"

#include <gelf.h>

#include "base/text.h"

#define MAX_SEGMENTS 64
#define MAX_DYNAMIC_ENTRIES 512
#define NAME_SIZE 160

struct gnu_hash_header {
	uint32_t bucket_count, first_symbol, filter_words, filter_shift;
};

static void read_dynamic_section(struct image *image, uint64_t start, uint64_t section)
{
	Elf64_Dyn entry = { DT_NEEDED };

	for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES && entry.d_tag != DT_NULL; i++) {
		memory_read(image->memory, section + i * sizeof(entry), &entry, sizeof(entry));

		/* glibc's loader adds the bias to these entries, and musl's does not. */
		uint64_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < start ? image->bias : 0);

		if (entry.d_tag == DT_SYMTAB)
			image->symbols = address;
		else if (entry.d_tag == DT_STRTAB)
			image->names = address;
		else if (entry.d_tag == DT_GNU_HASH)
			image->hashes = address;
		else if (entry.d_tag == DT_HASH)
			image->old_hashes = address;
	}
}

bool image_open(struct image *image, struct target_memory *memory, uint64_t start)
{
	uint64_t dynamic = 0;
	Elf64_Ehdr header;

	*image = (struct image){ memory };
	memory_read(memory, start, &header, sizeof(header));
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (size_t i = 0; i < MIN(header.e_phnum, MAX_SEGMENTS); i++) {
		Elf64_Phdr segment;

		memory_read(memory, start + header.e_phoff + i * sizeof(segment), &segment,
			    sizeof(segment));
		if (segment.p_type == PT_LOAD && !segment.p_offset)
			image->bias = start - segment.p_vaddr;
		if (segment.p_type == PT_DYNAMIC)
			dynamic = segment.p_vaddr;
		if (segment.p_type == PT_GNU_EH_FRAME)
			image->frame_index = image->bias + segment.p_vaddr;
	}
	if (dynamic)
		read_dynamic_section(image, start, image->bias + dynamic);
	return image->symbols && image->names && (image->hashes || image->old_hashes);
}

/* Returns the symbol's address, or 0 if another file defines it. */
static uint64_t read_symbol(const struct image *image, uint64_t number, char name[NAME_SIZE])
{
	Elf64_Sym symbol;

	memory_read(image->memory, image->symbols + number * sizeof(symbol), &symbol,
		    sizeof(symbol));
	memory_text(image->memory, image->names + symbol.st_name, name, NAME_SIZE);
	return symbol.st_shndx == SHN_UNDEF ? 0 : image->bias + symbol.st_value;
}

static uint32_t table_entry(const struct image *image, uint64_t table, uint64_t number)
{
	return memory_uint(image->memory, table + 4 * number, 4);
}

static uint64_t find_by_gnu_hash(const struct image *image, const char *wanted)
{
	struct gnu_hash_header header;
	char name[NAME_SIZE];

	memory_read(image->memory, image->hashes, &header, sizeof(header));
	if (!header.bucket_count)
		return 0;

	uint64_t buckets = image->hashes + sizeof(header) + 8ULL * header.filter_words;
	uint64_t chains = buckets + 4ULL * header.bucket_count;
	uint32_t hash = elf_gnu_hash(wanted), link = 0;

	for (uint64_t number = table_entry(image, buckets, hash % header.bucket_count);
	     number && !(link & 1) && !image->memory->failed; number++) {
		link = table_entry(image, chains, number - header.first_symbol);

		uint64_t address = (link ^ hash) <= 1 ? read_symbol(image, number, name) : 0;

		if (address && streq(name, wanted))
			return address;
	}
	return 0;
}

static uint64_t find_by_old_hash(const struct image *image, const char *wanted)
{
	uint64_t table = image->old_hashes, bucket_count = table_entry(image, table, 0);
	char name[NAME_SIZE];

	if (!bucket_count)
		return 0;
	for (uint64_t number = table_entry(image, table, 2 + elf_hash(wanted) % bucket_count);
	     number; number = table_entry(image, table, 2 + bucket_count + number)) {
		uint64_t address = read_symbol(image, number, name);

		if (address && streq(name, wanted))
			return address;
	}
	return 0;
}

uint64_t image_symbol(const struct image *image, const char *name)
{
	return image->hashes ? find_by_gnu_hash(image, name) : find_by_old_hash(image, name);
}
