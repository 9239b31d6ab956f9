/* The list of all export formats. format.h says how to add one. */
#pragma once

#include "exchange/export/format.h"

/* The first one is the default. */
extern const struct export_format *const export_formats[];
extern const size_t export_format_count;
