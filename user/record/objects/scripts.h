/* The functions of interpreters, as objects. */
#pragma once

#include "record/objects/objects.h"

void scripts_add_code(struct objects *objects, const struct script_code_event *event);

/* For a runtime's `name_script`: appends a part, up to its first NUL. Returns `text`. */
struct buf *scripts_add_text(struct buf *text, const struct script_code *code,
			     enum script_part part);
/* Appends characters of one, two or four bytes each, as UTF-8. */
void scripts_add_characters(struct buf *text, struct cursor characters, size_t width);
