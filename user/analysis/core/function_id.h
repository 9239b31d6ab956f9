/*
 * The text that stands for exactly one function, where a name may stand for several. It is
 * "KIND;DSO;NAME", as in "user;libc.so.6;memcpy", or "KIND;NAME" for that function in any file. No
 * frame's name has a semicolon, so an ID is never taken for a name.
 */
#pragma once

#include "model/frame_name.h"

/* It points into the text. */
struct function_id {
	enum frame_kind kind;
	const char *dso; /* NULL means any file. It has no NUL of its own. */
	size_t dso_length;
	const char *name;
};

/* Returns false if the text is no ID. */
bool function_id_parse(const char *text, struct function_id *id);

/* Returns whether the text is an ID with a DSO. */
bool function_id_has_dso(const char *text);

/* The caller frees the text. */
char *function_id_text(enum frame_kind kind, const char *dso, const char *name);
