/* Replaces tenants' names with numbered ones, such as name-7. A name always gets the same. */
#pragma once

#include "store/archive/part.h"

/* All zeroes hides who ran the code, and keeps the names of functions. */
struct redactor {
	struct dict names;
	bool hides_functions; /* of user code */
	bool is_in_import;
};

/* Rewrites the part's summary, rows and vitals. */
void redact_part(struct redactor *redactor, struct part *part);

static inline void redactor_free(struct redactor *redactor)
{
	dict_free(&redactor->names);
}
