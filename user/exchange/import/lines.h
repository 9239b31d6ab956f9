/* The lines of a file that is plain, gzip or zstd. */
#pragma once

#include "base/buf.h"

#define MAX_IMPORT_LINE (256UL << 10)

struct lines;

/* Takes the descriptor. `name` is for messages, and must outlive it. */
struct lines *lines_open(int fd, const char *name);
void lines_close(struct lines **lines);

/* The next line, without the white space at its end. It may be changed. NULL at the end. */
char *lines_next(struct lines *lines);

/* The line after that one, or "". */
const char *lines_peek(struct lines *lines);

/* Logs an error at the current line. No more lines follow. */
void lines_fail(struct lines *lines, const char *format, ...) PRINTF_LIKE(2);
bool lines_failed(const struct lines *lines);

/* Of the lines so far, whatever their endings. */
uint64_t lines_hash(const struct lines *lines);
