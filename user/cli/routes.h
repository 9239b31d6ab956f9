/* The routes of `flamelog serve`. docs/api.md describes them. */
#pragma once

#include "serve/route.h"

extern const struct route routes[];
