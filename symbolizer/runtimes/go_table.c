/* The layouts are those of pcHeader, moduledata and _func in Go's package runtime. */
#include "symbolizer/runtimes/go_table.h"

#include "base/text.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define PCDATA_INLINE_NUMBERS 2
#define FUNCDATA_INLINE_TREE 3

enum header_word {
	HEADER_FUNCTION_COUNT = 1,
	HEADER_NAMES = 4,
	HEADER_UNIT_FILES,
	HEADER_FILE_NAMES,
	HEADER_PC_TABLES,
	HEADER_FUNCTIONS,
};

/* Releases add fields to the module's description, so the others are found by what they hold. */
enum module_word {
	MODULE_HEADER,
	MODULE_NAMES,
	MODULE_WORDS = 96,
};

#define CHECKED_INLINE_TREES 32

static uint64_t word_at(struct cursor words, size_t number)
{
	return cursor_uint_at(words, 8 * number, 8);
}

static bool is_header(struct cursor bytes)
{
	uint32_t magic = cursor_uint_at(bytes, 0, 4), sizes = cursor_uint_at(bytes, 4, 4);

	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       (sizes == 0x08010000 || sizes == 0x08040000);
}

/* An external linker may merge the table's section into another. */
static uint64_t find_header(struct elf_file *file)
{
	if (!elf_section_named(file, ".go.buildinfo"))
		return 0;
	vec_each(section, &file->sections) {
		if (!ends_with(section->name, ".gopclntab") &&
		    !streq(section->name, ".data.rel.ro"))
			continue;

		struct cursor bytes = elf_section_bytes(file, section);

		for (size_t offset = 0; offset < bytes.left; offset += 8)
			if (is_header(cursor_from(bytes, offset)))
				return section->header.sh_addr + offset;
	}
	return 0;
}

static bool read_module(const struct elf_file *file, const relocation_vec *relocations,
			uint64_t address, uint64_t header, uint64_t module[MODULE_WORDS])
{
	for (size_t i = 0; i < MODULE_WORDS; i++)
		module[i] = word_at(elf_bytes_at(file, address), i);
	vec_each(relocation, relocations)
		if ((relocation->address - address) / 8 < MODULE_WORDS)
			module[(relocation->address - address) / 8] = relocation->addend;
	return module[MODULE_NAMES] == header + word_at(elf_bytes_at(file, header), HEADER_NAMES);
}

/* The module's description has no symbol, but it starts with a pointer to the table. */
static bool find_module(struct elf_file *file, uint64_t header, uint64_t module[MODULE_WORDS])
{
	autovec relocation_vec relocations = elf_relocations(file, false);

	vec_each(relocation, &relocations)
		if (relocation->addend == header &&
		    read_module(file, &relocations, relocation->address, header, module))
			return true;
	vec_each(section, &file->sections) {
		if (!(section->header.sh_flags & SHF_WRITE))
			continue;

		struct cursor bytes = elf_section_bytes(file, section);

		for (size_t i = 0; i < bytes.left / 8; i++)
			if (word_at(bytes, i) == header &&
			    read_module(file, &relocations, section->header.sh_addr + 8 * i, header,
					module))
				return true;
	}
	return false;
}

/* The description has the start of the code after the first and last addresses of functions. */
static bool find_text(struct go_table *table, const uint64_t module[MODULE_WORDS])
{
	uint64_t first = cursor_uint_at(table->functions, 0, 4);
	uint64_t end = cursor_uint_at(table->functions, 8 * table->function_count, 4);

	for (size_t i = 2; i < MODULE_WORDS && first < end; i++) {
		table->text = module[i];
		if (module[i - 2] == table->text + first && module[i - 1] == table->text + end)
			return true;
	}
	return false;
}

/* Whether the first functions that inline others find such a call in their data. */
static bool has_inline_trees(const struct go_table *table)
{
	struct go_function function;
	struct go_inlined_call call;
	size_t checked = 0, nonzero = 0;

	for (uint64_t i = 0; i < table->function_count && checked < CHECKED_INLINE_TREES; i++) {
		if (!go_table_function(table, i, &function) || !function.inline_numbers)
			continue;
		if (!go_table_inlined_call(table, &function, 0, &call))
			return false;
		checked++;
		/* Zeroes would pass for calls of the table's first function. */
		nonzero += call.name != (const char *)table->names.at;
	}
	return nonzero > checked / 2;
}

static void find_function_data(const struct elf_file *file, struct go_table *table,
			       const uint64_t module[MODULE_WORDS])
{
	for (size_t i = 0; i < MODULE_WORDS; i++) {
		table->function_data = elf_bytes_at(file, module[i]);
		if (has_inline_trees(table))
			return;
	}
	table->function_data = (struct cursor){};
}

bool go_table_open(struct elf_file *file, struct go_table *table)
{
	uint64_t address = find_header(file), module[MODULE_WORDS];

	if (!address || !find_module(file, address, module))
		return false;

	struct cursor header = elf_bytes_at(file, address);
	bool is_old = cursor_uint_at(header, 0, 4) == MAGIC_1_18;

	*table = (struct go_table){
		.instruction_size = cursor_uint_at(header, 6, 1),
		.is_before_1_20 = is_old,
		.names = cursor_from(header, word_at(header, HEADER_NAMES)),
		.unit_files = cursor_from(header, word_at(header, HEADER_UNIT_FILES)),
		.file_names = cursor_from(header, word_at(header, HEADER_FILE_NAMES)),
		.pc_tables = cursor_from(header, word_at(header, HEADER_PC_TABLES)),
		.functions = cursor_from(header, word_at(header, HEADER_FUNCTIONS)),
	};
	table->function_count =
		MIN(word_at(header, HEADER_FUNCTION_COUNT), table->functions.left / 8);
	if (!find_text(table, module))
		return false;
	find_function_data(file, table, module);
	return true;
}

const char *go_table_name(const struct go_table *table, uint32_t offset)
{
	struct cursor name = cursor_from(table->names, offset);
	const char *text = cursor_string(&name);

	return *text && (!offset || !text[-1]) ? text : NULL;
}

const char *go_table_file(const struct go_table *table, const struct go_function *function,
			  int32_t number)
{
	uint64_t entry = (uint64_t)function->first_file + (uint32_t)number;
	struct cursor offset = cursor_from(table->unit_files, 4 * entry);
	struct cursor name = cursor_from(table->file_names, cursor_uint(&offset, 4));

	return offset.failed ? "" : cursor_string(&name);
}

bool go_table_function(const struct go_table *table, uint64_t number, struct go_function *function)
{
	struct cursor entry = cursor_from(table->functions, 8 * number);

	*function = (struct go_function){ .start = table->text + cursor_uint(&entry, 4) };

	struct cursor fields = cursor_from(table->functions, cursor_uint(&entry, 4) + 4);

	function->end = table->text + cursor_uint(&entry, 4);
	function->name = go_table_name(table, cursor_uint(&fields, 4));
	cursor_take(&fields, 8); /* the size of the arguments, and the deferreturn call */
	function->frame_sizes = cursor_uint(&fields, 4);
	function->files = cursor_uint(&fields, 4);
	function->lines = cursor_uint(&fields, 4);

	uint64_t pc_table_count = cursor_uint(&fields, 4);

	function->first_file = cursor_uint(&fields, 4);
	cursor_take(&fields, table->is_before_1_20 ? 1 : 5); /* the first line, and the ID */

	uint8_t flags = cursor_uint(&fields, 2), data_count = cursor_uint(&fields, 1);

	function->is_root = flags & FLAG_TOP_FRAME;
	function->switches_stacks = flags & FLAG_WRITES_SP;
	if (pc_table_count > PCDATA_INLINE_NUMBERS && data_count > FUNCDATA_INLINE_TREE) {
		uint64_t tree =
			cursor_uint_at(fields, 4 * (pc_table_count + FUNCDATA_INLINE_TREE), 4);

		function->inline_numbers = cursor_uint_at(fields, 4UL * PCDATA_INLINE_NUMBERS, 4);
		function->inline_tree = cursor_from(table->function_data, tree);
	}
	return !entry.failed && !fields.failed && function->name && function->start < function->end;
}

bool go_table_inlined_call(const struct go_table *table, const struct go_function *function,
			   uint32_t number, struct go_inlined_call *call)
{
	struct cursor entry =
		cursor_from(function->inline_tree,
			    table->is_before_1_20 ? 20UL * number + 12 : 16UL * number + 4);

	call->name = go_table_name(table, cursor_uint(&entry, 4));
	call->site = function->start + cursor_uint(&entry, 4);
	return !entry.failed && call->name && call->site < function->end;
}

void go_table_ranges(const struct go_table *table, const struct go_function *function,
		     uint32_t pc_table, go_range_vec *ranges)
{
	struct cursor steps = cursor_from(table->pc_tables, pc_table);
	uint64_t address = function->start;
	uint32_t value = -1;

	ranges->len = 0;
	while (pc_table && address < function->end) {
		uint32_t zigzag = cursor_uleb(&steps);
		uint64_t size = (uint64_t)(uint32_t)cursor_uleb(&steps) * table->instruction_size;

		if ((!zigzag && ranges->len) || !size)
			break;
		value += zigzag >> 1 ^ -(zigzag & 1);
		vec_push(ranges, (struct go_range){ address, MIN(address + size, function->end),
						    (int32_t)value });
		address += size;
	}
}
