/* The routes of `flamelog serve`. docs/api.md describes them. */
#pragma once

#include "serve/route.h"

struct routes {
	VEC(struct route) all; /* The last one has no path. */
	name_vec texts; /* The strings that were made for the routes of the export formats. */
};

/* Returns the fixed routes, and a download for each export format that offers one. */
struct routes routes_make(void);
void routes_free(struct routes *routes);
