/*
 * Replaces tenants' names in a bundle with numbered ones, such as name-7. Within one bundle, the
 * same name always gets the same number.
 */
#pragma once

#include "store/archive/chunk.h"

/* A zeroed redactor hides who ran the code, and keeps the names of functions. */
struct redactor {
	struct dict names;
	bool hides_functions; /* It hides the names of user functions too. */
	bool is_in_import;
};

/* Rewrites the chunk's metadata, rows and vitals in place. */
void redact_chunk(struct redactor *redactor, struct chunk *chunk);

static inline void redactor_free(struct redactor *redactor)
{
	dict_free(&redactor->names);
}
