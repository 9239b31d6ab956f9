/* What a reader is told about a bundle. */
#pragma once

#include "store/format/bundle.h"

/* Its host, the host's facts, and its baseline. The caller frees it. */
char *bundle_description(const struct metadata *first, const struct bundle_times *times);
