/* A command's flags, as the lines of an INI file. */
#pragma once

#include "cli/flags/usage.h"

/* Sets the flags that the file names, but for those already `given`. Logs its errors. */
int config_file_apply(const char *path, const struct usage *usage, const flag_vec *given);
