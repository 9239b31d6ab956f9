/*
 * Cleans up values that people type or paste. Text from a chat or a wiki often comes with curly
 * quotes and with no-break or zero-width spaces, so those count as quotes and spaces here.
 */
#pragma once

#include "base/mem.h"

/* Returns the length in bytes of the first character if it is a space, and otherwise 0. */
size_t typed_space_length(const char *text);

/* Returns the length in bytes of the first character if it opens a quote, and otherwise 0. */
size_t typed_quote_length(const char *text);

/* If the text starts with a quoted string, returns what follows it. Otherwise returns NULL. */
const char *typed_skip_quoted(const char *text);

/* Returns a copy, less the quotes if one pair encloses the whole text. The caller frees it. */
char *typed_unquote(const char *text);

/*
 * Returns a copy without the spaces and quotes around the text, and with each space inside it
 * turned into an ASCII space. The caller frees it.
 */
char *typed_tidy(const char *text);
