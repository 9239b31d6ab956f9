/* Waits for kernel locks, which --locks traces: all the time, or with `auto` during a jump. */
#pragma once

#include "record/sources/core/sample_source.h"

extern const struct sample_source lock_source;
