/* Measures how much of a selection matches a search in a flame graph. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

/*
 * Sums the stacks that have a function with the text in its name, in any letter case. A thread is
 * no function. A text that is a function's ID finds that one alone.
 */
struct amount search_stacks(const struct totals *totals, bool joins_unnamed, const char *text);
