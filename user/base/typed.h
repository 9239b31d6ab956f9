/* Values as people type or paste them, with the spaces and quotes that come along. */
#pragma once

#include "base/mem.h"

/* The bytes of the space that starts the text, or 0. No-break and zero-width ones count. */
size_t typed_space_length(const char *text);

/* The bytes of the straight or curly quote that starts the text, or 0. */
size_t typed_quote_length(const char *text);

/* What follows the quote that closes the one at the start. NULL if there is no such pair. */
const char *typed_skip_quoted(const char *text);

/* A copy without the quotes, if one pair holds all of the text. */
char *typed_unquote(const char *text);

/* A copy with plain spaces, and with neither spaces nor quotes around it. */
char *typed_tidy(const char *text);
