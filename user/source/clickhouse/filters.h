/* A selection's filters, as a condition on `samples` and the sets of numbers that it names. */
#pragma once

#include "model/selection.h"
#include "store/clickhouse/client.h"

enum filter_set {
	SET_OF_COMMS,
	SET_OF_FRAMES,
	SET_OF_ORIGINS,
	SET_OF_PIDS,
	SET_OF_TIDS,
	SET_OF_CPUS,
	FILTER_SET_COUNT,
};

/* All zeroes lets every row pass. */
struct filters {
	struct buf sql; /* each condition starts with " AND" */
	u64_vec sets[FILTER_SET_COUNT];
	bool match_nothing;
};

/* `months` is the SQL condition for the dictionaries. */
void filters_make(struct filters *filters, struct clickhouse *client,
		  const struct selection *selection, const char *months);
void filters_attach(const struct filters *filters, struct clickhouse *client);
void filters_free(struct filters *filters);

/* A condition on `parts` that holds for the selection's hosts and labels, and maybe for others. */
char *filters_host_condition(const struct selection *selection);
