/* Folded stacks, as flamegraph.pl and its kin read them. */
#pragma once

#include "analysis/stacks/folded.h"

void folded_print(const struct profile *profile, const folded_vec *lines, FILE *out);
