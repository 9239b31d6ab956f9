/* Tells whether a run is routine: its signal did the same before, again and again at one pace. */
#pragma once

#include "analysis/explain/scan/runs.h"

/* Returns the seconds from one time to the next, or 0 if the run is not routine. */
size_t rhythm_of(const struct figures *figures, const run_vec *runs, const struct run *run);
