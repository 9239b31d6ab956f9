/* The tables in which libjvm.so describes its own structures, for debuggers. */
#pragma once

#include "base/dict.h"
#include "record/reader/image.h"

#define VM_NAME_SIZE 96

/* The addresses and the shape of gHotSpotVMStructs and gHotSpotVMTypes. */
struct vm_tables {
	uint64_t fields, field_stride, field_type, field_name, field_is_static, field_offset;
	uint64_t field_address;
	uint64_t types, type_stride, type_name, type_size;
};

/*
 * What the tables say, by name. "Type::_field" gives an offset, or a static field's address.
 * "Type" gives a size.
 */
struct vm_facts {
	struct dict names;
	u64_vec values;
	const char *lacking; /* the first name that was needed and not found */
};

/* False if they are not there, or not yet filled in. */
bool vm_tables_open(struct vm_tables *tables, const struct image *image);

void vm_facts_read(struct vm_facts *facts, struct target_memory *memory,
		   const struct vm_tables *tables);
void vm_facts_free(struct vm_facts *facts);

bool vm_has(const struct vm_facts *facts, const char *name);
/* `names` are the spellings of different releases, between "|". This gives 0 if it has none. */
uint64_t vm_optional(const struct vm_facts *facts, const char *names);
/* The same, but that is noted in `lacking`. */
uint64_t vm_needed(struct vm_facts *facts, const char *names);

/* Finds the field of StubRoutines that holds this entry point. Java 22 and later export none. */
bool vm_name_stub(struct target_memory *memory, const struct vm_tables *tables, uint64_t entry,
		  char name[VM_NAME_SIZE]);
