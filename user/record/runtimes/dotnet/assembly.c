#include "record/runtimes/dotnet/assembly.h"

#include "base/text.h"

#define MAX_STREAMS 8
#define MAX_NESTING 16
#define NAME_SIZE 512
#define SECTION_HEADER_SIZE 40
#define RUNTIME_HEADER_SIZE 72
#define METADATA_SIGNATURE 0x424a5342

enum table {
	MODULE,
	TYPE_REFERENCE,
	TYPE,
	FIELD_POINTER,
	FIELD,
	METHOD_POINTER,
	METHOD,
	PARAMETER_POINTER,
	PARAMETER,
	INTERFACE,
	MEMBER_REFERENCE,
	CONSTANT,
	ATTRIBUTE,
	FIELD_MARSHAL,
	SECURITY,
	CLASS_LAYOUT,
	FIELD_LAYOUT,
	SIGNATURE,
	EVENT_MAP,
	EVENT_POINTER,
	EVENT,
	PROPERTY_MAP,
	PROPERTY_POINTER,
	PROPERTY,
	SEMANTICS,
	IMPLEMENTATION,
	MODULE_REFERENCE,
	TYPE_SPECIFICATION,
	IMPORT,
	FIELD_DATA,
	EDIT_LOG,
	EDIT_MAP,
	ASSEMBLY,
	PROCESSOR,
	SYSTEM,
	ASSEMBLY_REFERENCE,
	REFERENCE_PROCESSOR,
	REFERENCE_SYSTEM,
	OTHER_FILE,
	EXPORTED_TYPE,
	RESOURCE,
	NESTING,
	GENERIC_PARAMETER,
	METHOD_SPECIFICATION,
	CONSTRAINT,
};

/*
 * A column is a number, a position in a heap, or a row in one of some tables. The last has a mask
 * of those tables, and in its top byte the number of bits that say which.
 */
#define OF_KIND(kind) ((uint64_t)(kind) << 56)
#define STRING OF_KIND(0x41)
#define GUID OF_KIND(0x42)
#define BLOB OF_KIND(0x44)
#define U16 OF_KIND(0x82)
#define U32 OF_KIND(0x84)
#define ROW(table) (UINT64_C(1) << (table))
#define ANY_TYPE (OF_KIND(2) | ROW(TYPE) | ROW(TYPE_REFERENCE) | ROW(TYPE_SPECIFICATION))
#define ANY_METHOD (ROW(METHOD) | ROW(MEMBER_REFERENCE))
#define ANY_FILE (OF_KIND(2) | ROW(OTHER_FILE) | ROW(ASSEMBLY_REFERENCE) | ROW(EXPORTED_TYPE))
#define ANY_SCOPE                                                                     \
	(OF_KIND(2) | ROW(MODULE) | ROW(MODULE_REFERENCE) | ROW(ASSEMBLY_REFERENCE) | \
	 ROW(TYPE_REFERENCE))
#define ANY_PARENT                                                                            \
	(OF_KIND(3) | ROW(TYPE) | ROW(TYPE_REFERENCE) | ROW(MODULE_REFERENCE) | ROW(METHOD) | \
	 ROW(TYPE_SPECIFICATION))
#define ANY_WITH_ATTRIBUTES                                                                     \
	(OF_KIND(5) | ((ANY_PARENT | ANY_FILE | ANY_SCOPE | ANY_METHOD) & (OF_KIND(1) - 1)) |   \
	 ROW(FIELD) | ROW(PARAMETER) | ROW(INTERFACE) | ROW(SECURITY) | ROW(PROPERTY) |         \
	 ROW(EVENT) | ROW(SIGNATURE) | ROW(ASSEMBLY) | ROW(RESOURCE) | ROW(GENERIC_PARAMETER) | \
	 ROW(CONSTRAINT) | ROW(METHOD_SPECIFICATION))

/* The tables lie one after another, so all that come before the last one of use are here. */
static const uint64_t schema[NESTING + 1][MAX_METADATA_COLUMNS] = {
	[MODULE] = { U16, STRING, GUID, GUID, GUID },
	[TYPE_REFERENCE] = { ANY_SCOPE, STRING, STRING },
	[TYPE] = { U32, STRING, STRING, ANY_TYPE, ROW(FIELD), ROW(METHOD) },
	[FIELD_POINTER] = { ROW(FIELD) },
	[FIELD] = { U16, STRING, BLOB },
	[METHOD_POINTER] = { ROW(METHOD) },
	[METHOD] = { U32, U16, U16, STRING, BLOB, ROW(PARAMETER) },
	[PARAMETER_POINTER] = { ROW(PARAMETER) },
	[PARAMETER] = { U16, U16, STRING },
	[INTERFACE] = { ROW(TYPE), ANY_TYPE },
	[MEMBER_REFERENCE] = { ANY_PARENT, STRING, BLOB },
	[CONSTANT] = { U16, OF_KIND(2) | ROW(FIELD) | ROW(PARAMETER) | ROW(PROPERTY), BLOB },
	[ATTRIBUTE] = { ANY_WITH_ATTRIBUTES, OF_KIND(3) | ANY_METHOD, BLOB },
	[FIELD_MARSHAL] = { OF_KIND(1) | ROW(FIELD) | ROW(PARAMETER), BLOB },
	[SECURITY] = { U16, OF_KIND(2) | ROW(TYPE) | ROW(METHOD) | ROW(ASSEMBLY), BLOB },
	[CLASS_LAYOUT] = { U16, U32, ROW(TYPE) },
	[FIELD_LAYOUT] = { U32, ROW(FIELD) },
	[SIGNATURE] = { BLOB },
	[EVENT_MAP] = { ROW(TYPE), ROW(EVENT) },
	[EVENT_POINTER] = { ROW(EVENT) },
	[EVENT] = { U16, STRING, ANY_TYPE },
	[PROPERTY_MAP] = { ROW(TYPE), ROW(PROPERTY) },
	[PROPERTY_POINTER] = { ROW(PROPERTY) },
	[PROPERTY] = { U16, STRING, BLOB },
	[SEMANTICS] = { U16, ROW(METHOD), OF_KIND(1) | ROW(EVENT) | ROW(PROPERTY) },
	[IMPLEMENTATION] = { ROW(TYPE), OF_KIND(1) | ANY_METHOD, OF_KIND(1) | ANY_METHOD },
	[MODULE_REFERENCE] = { STRING },
	[TYPE_SPECIFICATION] = { BLOB },
	[IMPORT] = { U16, OF_KIND(1) | ROW(FIELD) | ROW(METHOD), STRING, ROW(MODULE_REFERENCE) },
	[FIELD_DATA] = { U32, ROW(FIELD) },
	[EDIT_LOG] = { U32, U32 },
	[EDIT_MAP] = { U32 },
	[ASSEMBLY] = { U32, U32, U32, U32, BLOB, STRING, STRING },
	[PROCESSOR] = { U32 },
	[SYSTEM] = { U32, U32, U32 },
	[ASSEMBLY_REFERENCE] = { U32, U32, U32, BLOB, STRING, STRING, BLOB },
	[REFERENCE_PROCESSOR] = { U32, ROW(ASSEMBLY_REFERENCE) },
	[REFERENCE_SYSTEM] = { U32, U32, U32, ROW(ASSEMBLY_REFERENCE) },
	[OTHER_FILE] = { U32, STRING, BLOB },
	[EXPORTED_TYPE] = { U32, U32, STRING, STRING, ANY_FILE },
	[RESOURCE] = { U32, U32, STRING, ANY_FILE },
	[NESTING] = { ROW(TYPE), ROW(TYPE) },
};

enum {
	TYPE_NAME = 1,
	TYPE_NAMESPACE,
	TYPE_FIRST_METHOD = 5
};
enum {
	METHOD_NAME = 3
};
enum {
	NESTED,
	ENCLOSING
};

static uint32_t peek_int(const struct assembly *assembly, uint64_t address)
{
	return memory_peek(assembly->memory, address, 4);
}

uint64_t assembly_locate(const struct assembly *assembly, uint32_t address)
{
	for (size_t i = 0; i < ARRAY_SIZE(assembly->sections); i++) {
		const struct assembly_section *section = &assembly->sections[i];

		if (address - section->address < section->file_size)
			return assembly->start + address -
			       (assembly->is_mapped
					? 0
					: (int64_t)section->address - section->file_offset);
	}
	return 0;
}

static unsigned column_size(const struct assembly *assembly, uint64_t column)
{
	unsigned kind = column >> 56;

	if (kind & 0x80)
		return kind & 0xf;
	if (kind & 0x40)
		return assembly->heap_flags & kind & 0xf ? 4 : 2;
	for (int table = 0; table <= CONSTRAINT; table++)
		if ((column & ROW(table)) && assembly->rows[table] >= 0x10000U >> kind)
			return 4;
	return column ? 2 : 0;
}

static void lay_out_tables(struct assembly *assembly, uint64_t at)
{
	uint64_t present = memory_word(assembly->memory, at + 8);

	assembly->heap_flags = memory_uint(assembly->memory, at + 6, 1);
	at += 24;
	for (int table = 0; table < METADATA_TABLES; table++)
		if (present & ROW(table))
			assembly->rows[table] = memory_int(assembly->memory, at), at += 4;
	for (size_t table = 0; table < ARRAY_SIZE(schema); table++) {
		uint8_t *columns = assembly->tables[table].columns;

		for (size_t i = 0; i < MAX_METADATA_COLUMNS; i++)
			columns[i + 1] = columns[i] + column_size(assembly, schema[table][i]);
		assembly->tables[table].start = at;
		at += (uint64_t)assembly->rows[table] * columns[MAX_METADATA_COLUMNS];
	}
}

/* Only tables in their compact form are read, which is how compilers write them. */
static bool open_metadata(struct assembly *assembly, uint64_t root)
{
	uint64_t at = root + 20 + peek_int(assembly, root + 12);
	size_t count = memory_uint(assembly->memory, at - 2, 2);
	uint64_t tables = 0;

	for (size_t i = 0; i < MIN(count, MAX_STREAMS); i++) {
		char name[32];

		memory_text(assembly->memory, at + 8, name, sizeof(name));
		if (streq(name, "#~"))
			tables = root + peek_int(assembly, at);
		if (streq(name, "#Strings"))
			assembly->strings = root + peek_int(assembly, at);
		at += 8 + (strlen(name) + 4) / 4 * 4;
	}
	if (tables)
		lay_out_tables(assembly, tables);
	return tables && assembly->strings && !assembly->memory->failed;
}

bool assembly_open(struct assembly *assembly, struct target_memory *memory, uint64_t start)
{
	*assembly = (struct assembly){ memory, start };

	uint64_t header = start + peek_int(assembly, start + 0x3c), optional = header + 24;

	if (memory_peek(memory, start, 2) != 0x5a4d || peek_int(assembly, header) != 0x4550)
		return false;
	assembly->machine = memory_uint(memory, header + 4, 2);
	assembly->stamp = peek_int(assembly, header + 8);

	size_t count = MIN(memory_uint(memory, header + 6, 2), ARRAY_SIZE(assembly->sections));
	uint64_t section = optional + memory_uint(memory, header + 20, 2);
	bool is_64_bit = memory_uint(memory, optional, 2) == 0x20b;
	uint32_t runtime_header = peek_int(assembly, optional + (is_64_bit ? 224 : 208));

	for (size_t i = 0; i < count; i++, section += SECTION_HEADER_SIZE) {
		memory_read(memory, section + 8, &assembly->sections[i], 16);
		assembly->sections[i].flags = peek_int(assembly, section + 36);
	}
	for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
		assembly->is_mapped = is_mapped;
		assembly->runtime_header = assembly_locate(assembly, runtime_header);

		uint64_t root =
			assembly_locate(assembly, peek_int(assembly, assembly->runtime_header + 8));

		if (peek_int(assembly, assembly->runtime_header) == RUNTIME_HEADER_SIZE &&
		    peek_int(assembly, root) == METADATA_SIGNATURE)
			return open_metadata(assembly, root);
	}
	return false;
}

/* Rows count from 1. */
static uint32_t cell(const struct assembly *assembly, enum table table, uint32_t row, int column)
{
	const uint8_t *columns = assembly->tables[table].columns;

	return memory_uint(assembly->memory,
			   assembly->tables[table].start +
				   (row - 1ULL) * columns[MAX_METADATA_COLUMNS] + columns[column],
			   columns[column + 1] - columns[column]);
}

/* The last row whose value in a sorted column is at most `value`, or 0. */
static uint32_t search(const struct assembly *assembly, enum table table, int column,
		       uint32_t value)
{
	uint64_t low = 0, high = assembly->rows[table];

	while (low < high) {
		uint64_t middle = (low + high + 1) / 2;

		if (cell(assembly, table, middle, column) <= value)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

static void add_name(const struct assembly *assembly, uint32_t string, const char *after,
		     struct buf *name)
{
	char text[NAME_SIZE];

	if (*memory_text(assembly->memory, assembly->strings + string, text, sizeof(text)))
		buf_printf(name, "%s%s", text, after);
}

uint32_t assembly_name_method(const struct assembly *assembly, uint32_t method, struct buf *name)
{
	uint32_t types[MAX_NESTING] = { search(assembly, TYPE, TYPE_FIRST_METHOD, method) };
	size_t depth = 0;

	if (!method || method > assembly->rows[METHOD] || !*types)
		return 0;
	for (uint32_t row; depth + 1 < MAX_NESTING &&
			   (row = search(assembly, NESTING, NESTED, types[depth])) &&
			   cell(assembly, NESTING, row, NESTED) == types[depth];)
		types[++depth] = cell(assembly, NESTING, row, ENCLOSING);
	add_name(assembly, cell(assembly, TYPE, types[depth], TYPE_NAMESPACE), ".", name);
	do
		add_name(assembly, cell(assembly, TYPE, types[depth], TYPE_NAME), depth ? "+" : ".",
			 name);
	while (depth--);
	add_name(assembly, cell(assembly, METHOD, method, METHOD_NAME), "", name);
	return name->len && !assembly->memory->failed ? *types : 0;
}
