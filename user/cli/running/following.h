/* Runs the loop of `ship` or `maintain`. */
#pragma once

#include "ship/follower.h"

/* Closes the destination, which is NULL if it could not be made. Returns the exit status. */
int follow_to_the_end(const struct follow_options *options, struct destination *destination);
