/* For how long a selection, and each replica in it, was there: from first sample to last. */
#pragma once

#include "query/totals.h"

/* A replica is a pod; else a container or a virtual machine; else a process. */
struct lifetimes {
	struct row_observer observer;
	struct dict replicas;
	VEC(struct time_span) lives;
};

void lifetimes_init(struct lifetimes *lifetimes);
void lifetimes_free(struct lifetimes *lifetimes);

/* These count only time that was recorded. */
double lifetimes_of_selection(const struct lifetimes *lifetimes, const struct coverage *coverage);
double lifetimes_of_replicas(const struct lifetimes *lifetimes, const struct coverage *coverage);
