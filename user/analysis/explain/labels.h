/* Names the cause of a change in a service, once its stacks have been read. */
#pragma once

#include "analysis/explain/details.h"

/*
 * Gives the episode the first rule that fits it. Returns false if its stacks do not bear the change
 * out, as when a light service only crossed the level from which its figures are stored, or a faint
 * fall has no stall.
 */
bool details_label(struct details *details);
