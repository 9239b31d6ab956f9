#include "symbolizer/elf/elf_symbols.h"

#include <lzma.h>

#include "base/text.h"

#define MAX_MINI_DEBUG_INFO (128U << 20)

struct symbol_reader {
	const struct elf_file *file;
	size_t section;
	int next;
	GElf_Sym symbol;
	const char *name;
};

/* Steps through the defined symbols of .symtab and .dynsym. */
static bool next_symbol(struct symbol_reader *reader)
{
	const struct elf_file *file = reader->file;

	for (; reader->section < file->sections.len; reader->section++, reader->next = 0) {
		const struct elf_section *table = &file->sections.at[reader->section];

		if (table->header.sh_type != SHT_SYMTAB && table->header.sh_type != SHT_DYNSYM)
			continue;
		while (gelf_getsym(elf_getdata(table->handle, NULL), reader->next++,
				   &reader->symbol)) {
			reader->name = elf_strptr(file->elf, table->header.sh_link,
						  reader->symbol.st_name);
			if (reader->name && *reader->name && reader->symbol.st_shndx != SHN_UNDEF)
				return true;
		}
	}
	return false;
}

uint64_t elf_symbol_address(const struct elf_file *file, const char *name)
{
	for (struct symbol_reader reader = { .file = file }; next_symbol(&reader);)
		if (streq(reader.name, name))
			return reader.symbol.st_value;
	return 0;
}

/* Among aliases, prefer the name that a programmer would call: `read`, not `__GI___libc_read`. */
static uint32_t alias_rank(const GElf_Sym *symbol, const char *name)
{
	uint32_t is_visible = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;

	return is_visible << 12 | (7 - MIN(strspn(name, "_"), 7)) << 9 |
	       (511 - MIN(strcspn(name, "@"), 511));
}

static int compare_addresses(const void *a, const void *b, void *context)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A symbol without a size extends to the next address where any other symbol starts or ends. */
static void add_unsized(struct builder *builder, const claim_vec *unsized)
{
	autovec u64_vec edges = {};
	const claim_vec *sources[] = { &builder->symbols, unsized };

	if (!unsized->len)
		return;
	vec_reserve(&edges, 2 * unsized->len);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		vec_each(claim, sources[i]) {
			vec_push(&edges, claim->start);
			vec_push(&edges, claim->end);
		}
	}
	vec_sort(&edges, compare_addresses, NULL);
	vec_each(claim, unsized) {
		const uint64_t *edge = edges.at;

		for (size_t count = edges.len; count > 1; count -= count / 2)
			edge += edge[count / 2] <= claim->start ? count / 2 : 0;
		claims_add(&builder->symbols, claim->start, edge[1], claim->value, claim->rank);
	}
}

static void list_function(struct folding *folding, const struct symbol_reader *reader,
			  uint32_t name)
{
	const GElf_Sym *symbol = &reader->symbol;

	vec_push(&folding->listed, (struct function){
					   .start = symbol->st_value,
					   .end = symbol->st_value + symbol->st_size,
					   .name = name,
					   .symbol = folding_keep_symbol(folding, reader->name),
					   .is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
					   .is_weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
				   });
}

static void add_tables(const struct elf_file *file, struct builder *builder, u64_vec *starts,
		       struct folding *folding)
{
	autovec claim_vec unsized = {};

	for (struct symbol_reader reader = { .file = file }; next_symbol(&reader);) {
		const GElf_Sym *symbol = &reader.symbol;
		int type = GELF_ST_TYPE(symbol->st_info);
		bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
		/* Labels in assembly count too, but not arm64's $x and $d markers. */
		bool is_label = type == STT_NOTYPE && !strchr("$.", reader.name[0]);

		if (symbol->st_shndx >= file->sections.len || !(is_function || is_label))
			continue;

		const GElf_Shdr *home = &file->sections.at[symbol->st_shndx].header;

		if (!(home->sh_flags & SHF_EXECINSTR))
			continue;

		uint32_t name = builder_symbol_name(builder, reader.name);
		uint32_t rank = alias_rank(symbol, reader.name);
		uint64_t start = symbol->st_value;

		/*
		 * A symbol without a size is used only if it is in .symtab. .dynsym leaves
		 * functions out, so the symbol could seem to cover its neighbours.
		 */
		if (symbol->st_size)
			claims_add(&builder->symbols, start, start + symbol->st_size, name,
				   RANK_SIZED + rank);
		else if (file->sections.at[reader.section].header.sh_type == SHT_SYMTAB)
			claims_add(&unsized, start, home->sh_addr + home->sh_size, name,
				   RANK_UNSIZED + rank);
		if (type == STT_FUNC && symbol->st_size)
			list_function(folding, &reader, name);
		/* The cold part of a function is entered by a jump, inside its frame. */
		if (is_function && !strstr(reader.name, ".cold"))
			vec_push(starts, start);
	}
	add_unsized(builder, &unsized);
}

/* Fedora and RHEL keep local symbols in an xz-compressed ELF file inside the binary. */
static void add_mini_debug_info(struct elf_file *file, struct builder *builder, u64_vec *starts,
				struct folding *folding)
{
	struct cursor packed = elf_section_bytes(file, elf_section_named(file, ".gnu_debugdata"));
	uint64_t memory_limit = MAX_MINI_DEBUG_INFO;
	size_t used = 0, size = 0;

	if (!packed.left)
		return;

	autofree uint8_t *bytes = must_calloc(MAX_MINI_DEBUG_INFO, 1);
	CLEANUP(elf_file_close) struct elf_file inner = {};

	if (lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.at, &used, packed.left, bytes,
				      &size, MAX_MINI_DEBUG_INFO) == LZMA_OK &&
	    elf_file_open(&inner, bytes, size))
		add_tables(&inner, builder, starts, folding);
}

/* GNU ld is the only linker that never folds functions, and the only one that leaves no mark. */
static bool can_linker_fold(struct elf_file *file)
{
	struct cursor comments = elf_section_bytes(file, elf_section_named(file, ".comment"));

	while (comments.left) {
		const char *comment = cursor_string(&comments);

		if (starts_with(comment, "Linker: ") || starts_with(comment, "mold "))
			return true;
	}
	return elf_section_named(file, ".note.gnu.gold-version") ||
	       elf_section_named(file, ".note.bolt_info");
}

void elf_add_symbols(struct elf_file *file, struct builder *builder, u64_vec *function_starts,
		     struct folding *folding)
{
	folding->linker_can_fold = can_linker_fold(file);
	add_tables(file, builder, function_starts, folding);
	add_mini_debug_info(file, builder, function_starts, folding);
}
