/* Sums one minute's samples by service and stack, and names each series as Pyroscope expects. */
#pragma once

#include "exchange/export/pprof.h"
#include "store/archive/chunk.h"

struct services {
	struct dict names; /* each is APP.cpu{KEY=VALUE,...} */
	VEC(VEC(struct stack_amount)) stacks;
};

/* Fills `services`. Its stack numbers are those of the minute's profile. */
void services_compute(const struct chunk *minute, struct services *services);
void services_free(struct services *services);
