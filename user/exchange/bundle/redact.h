/* Replaces tenants' names with numbered ones, such as name-7. A name always gets the same. */
#pragma once

#include "store/archive/chunk.h"

/* All zeroes hides who ran the code, and keeps the names of functions. */
struct redactor {
	struct dict names;
	bool hides_functions; /* of user code */
	bool is_in_import;
};

/* Rewrites the chunk's metadata, rows and vitals. */
void redact_chunk(struct redactor *redactor, struct chunk *chunk);

static inline void redactor_free(struct redactor *redactor)
{
	dict_free(&redactor->names);
}
