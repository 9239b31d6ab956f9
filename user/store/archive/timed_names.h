/* Reads the time with which the names of an archive's folders and files begin. */
#pragma once

#include "base/mem.h"

/* Returns what follows the time, or NULL unless the name starts as the store would spell it. */
const char *name_after_time(const char *name, const char *format, int64_t *time);
