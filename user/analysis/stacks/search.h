/* How much of a selection has a frame with some text in its name. */
#pragma once

#include "analysis/core/functions.h"
#include "analysis/core/totals.h"

/* In any letter case. A stack counts once. */
struct amount search_stacks(const struct totals *totals, bool joins_unnamed, const char *text);
