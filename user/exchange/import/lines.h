/* Reads the lines of a text file that may be compressed with gzip or zstd. */
#pragma once

#include "base/buf.h"

#define MAX_IMPORT_LINE (256UL << 10)

struct lines;

/* Takes over the descriptor. `name` is used in messages, and must outlive the reader. */
struct lines *lines_open(int fd, const char *name);
void lines_close(struct lines **lines);

/*
 * Returns the next line without trailing white space, or NULL at the end or after an error. The
 * caller may change the line, which is valid until the next call.
 */
char *lines_next(struct lines *lines);

/* Returns the line that lines_next() will give next, or "" if there is none. */
const char *lines_peek(struct lines *lines);

/* Logs an error with the current line's number. No more lines are returned after it. */
void lines_fail(struct lines *lines, const char *format, ...) PRINTF_LIKE(2);
bool lines_failed(const struct lines *lines);

/* Returns a hash of the lines so far, which does not depend on their line endings. */
uint64_t lines_hash(const struct lines *lines);
