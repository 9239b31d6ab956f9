/* Measures how much of a selection matches a search in a flame graph. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

/* Sums the stacks that have the text in any frame's name, in any letter case. */
struct amount search_stacks(const struct totals *totals, bool joins_unnamed, const char *text);
