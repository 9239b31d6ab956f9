/* Describes a bundle to the person who opens it. */
#pragma once

#include "store/format/bundle.h"

/* Returns a line with the bundle's host, facts and baseline. The caller frees it. */
char *bundle_description(const char *path, const struct metadata *first,
			 const struct bundle_times *times);
