/* One minute's samples, summed by service and stack, under the names that Pyroscope takes. */
#pragma once

#include "exchange/export/pprof.h"
#include "store/archive/chunk.h"

struct services {
	struct dict names; /* each is APP.cpu{KEY=VALUE,...} */
	VEC(VEC(struct stack_amount)) stacks;
};

void services_compute(const struct chunk *minute, struct services *services);
void services_free(struct services *services);
