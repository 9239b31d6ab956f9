/*
 * Samples of the thread that is running: at each tick of cpu-clock, or at the events that -e
 * names. They are one source because the sampler puts them all into the same maps.
 */
#pragma once

#include "record/sources/core/sample_source.h"

extern const struct sample_source cpu_source;
