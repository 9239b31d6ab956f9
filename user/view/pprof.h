/* Samples as pprof's gzipped profile.proto. */
#pragma once

#include "query/labelled.h"

/* False if it could not be compressed. */
bool pprof_write(const struct labelled_sums *sums, const struct totals *totals, const char *weight,
		 FILE *out);
