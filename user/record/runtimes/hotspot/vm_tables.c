#include "record/runtimes/hotspot/vm_tables.h"

#include "base/text.h"

#define MAX_ENTRIES 8192

static uint64_t exported_word(const struct image *image, const char *name)
{
	return memory_word(image->memory, image_symbol(image, name));
}

bool vm_tables_open(struct vm_tables *tables, const struct image *image)
{
	*tables = (struct vm_tables){
		.fields = exported_word(image, "gHotSpotVMStructs"),
		.field_stride = exported_word(image, "gHotSpotVMStructEntryArrayStride"),
		.field_type = exported_word(image, "gHotSpotVMStructEntryTypeNameOffset"),
		.field_name = exported_word(image, "gHotSpotVMStructEntryFieldNameOffset"),
		.field_is_static = exported_word(image, "gHotSpotVMStructEntryIsStaticOffset"),
		.field_offset = exported_word(image, "gHotSpotVMStructEntryOffsetOffset"),
		.field_address = exported_word(image, "gHotSpotVMStructEntryAddressOffset"),
		.types = exported_word(image, "gHotSpotVMTypes"),
		.type_stride = exported_word(image, "gHotSpotVMTypeEntryArrayStride"),
		.type_name = exported_word(image, "gHotSpotVMTypeEntryTypeNameOffset"),
		.type_size = exported_word(image, "gHotSpotVMTypeEntrySizeOffset"),
	};
	return !image->memory->failed && tables->field_stride && tables->type_stride;
}

/* False at the entry that ends a table. */
static bool read_name(struct target_memory *memory, uint64_t pointer, char name[VM_NAME_SIZE])
{
	uint64_t text = memory_word(memory, pointer);

	return text && *memory_text(memory, text, name, VM_NAME_SIZE);
}

static void add_fact(struct vm_facts *facts, const char *name, uint64_t value)
{
	*vec_grow_to(&facts->values, dict_add_text(&facts->names, name)) = value;
}

void vm_facts_read(struct vm_facts *facts, struct target_memory *memory,
		   const struct vm_tables *tables)
{
	char type[VM_NAME_SIZE], field[VM_NAME_SIZE];
	uint64_t entry = tables->fields;

	for (int i = 0; i < MAX_ENTRIES && read_name(memory, entry + tables->field_type, type) &&
			read_name(memory, entry + tables->field_name, field);
	     i++, entry += tables->field_stride) {
		autofree char *name = must_asprintf("%s::%s", type, field);
		bool is_static = memory_int(memory, entry + tables->field_is_static);

		add_fact(facts, name,
			 memory_word(memory, entry + (is_static ? tables->field_address
								: tables->field_offset)));
	}
	entry = tables->types;
	for (int i = 0; i < MAX_ENTRIES && read_name(memory, entry + tables->type_name, type);
	     i++, entry += tables->type_stride)
		add_fact(facts, type, memory_word(memory, entry + tables->type_size));
}

void vm_facts_free(struct vm_facts *facts)
{
	dict_free(&facts->names);
	vec_free(&facts->values);
}

static uint32_t find(const struct vm_facts *facts, const char *names)
{
	size_t length = strcspn(names, "|");
	uint32_t number = dict_find(&facts->names, names, length);

	return number == DICT_MISSING && names[length] ? find(facts, names + length + 1) : number;
}

bool vm_has(const struct vm_facts *facts, const char *name)
{
	return find(facts, name) != DICT_MISSING;
}

uint64_t vm_optional(const struct vm_facts *facts, const char *names)
{
	uint32_t number = find(facts, names);

	return number < facts->values.len ? facts->values.at[number] : 0;
}

uint64_t vm_needed(struct vm_facts *facts, const char *names)
{
	if (!facts->lacking && !vm_has(facts, names))
		facts->lacking = names;
	return vm_optional(facts, names);
}

bool vm_name_stub(struct target_memory *memory, const struct vm_tables *tables, uint64_t entry,
		  char name[VM_NAME_SIZE])
{
	uint64_t field = tables->fields;

	for (int i = 0; i < MAX_ENTRIES && memory_word(memory, field + tables->field_type);
	     i++, field += tables->field_stride)
		if (memory_int(memory, field + tables->field_is_static) &&
		    read_name(memory, field + tables->field_type, name) &&
		    streq(name, "StubRoutines") &&
		    memory_word(memory, memory_word(memory, field + tables->field_address)) ==
			    entry)
			return read_name(memory, field + tables->field_name, name);
	return false;
}
