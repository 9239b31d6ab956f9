/* Opens and closes the file that a command writes its answer to, as named by -o. */
#pragma once

#include "base/mem.h"

/* Returns whether the path, which may be NULL, ends in the extension in any letter case. */
bool output_has_extension(const char *path, const char *extension);

/*
 * Opens the file for writing, or returns standard output for NULL or "-". A new file is readable
 * only by its owner. Returns NULL after logging the error.
 */
FILE *output_open(const char *path);

/* Closes what output_open() returned, logs the result, and returns an exit status. */
int output_close(FILE *out, const char *path);
