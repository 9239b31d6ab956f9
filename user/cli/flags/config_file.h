/* Reads a command's flags from the INI file that --config names. */
#pragma once

#include "cli/flags/usage.h"

/*
 * Sets the flags that the file names, except those in `given`, which the command line has set.
 * Returns 0, or a negative errno after logging why.
 */
int config_file_apply(const char *path, const struct usage *usage, const flag_vec *given);
