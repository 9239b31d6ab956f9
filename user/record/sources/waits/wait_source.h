/* The source that records what threads wait for, by visiting them. docs/waits.md describes it. */
#pragma once

#include "record/sources/core/sample_source.h"

extern const struct sample_source wait_source;
