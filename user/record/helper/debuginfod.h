/* Downloads a debug file, in a child that has no privileges. */
#pragma once

#include "record/helper/jobs.h"

/* Returns a descriptor, or a negative errno. */
int debuginfod_fetch(const struct job_context *context, const struct build_id *id);
