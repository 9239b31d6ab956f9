/* Finds the times at which something stood out, so that retention thins their minutes last. */
#pragma once

#include "model/time_span.h"

/* Searches one hour of the archive in the working directory. The caller frees the result. */
time_span_vec notable_times(struct time_span hour);
