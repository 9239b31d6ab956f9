/*
 * Translates a selection's filters into an SQL condition on the table `samples`. Names are first
 * resolved to sets of IDs, which are attached to the query.
 */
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

/*
 * Fills in filters that are all zeroes, which may take some queries. `months` is the SQL condition
 * for the months in which to look names up.
 */
void filters_make(struct filters *filters, struct clickhouse *client,
		  const struct selection *selection, const char *months);

/* Attaches the sets to the client's next query. */
void filters_attach(const struct filters *filters, struct clickhouse *client);
void filters_free(struct filters *filters);

/*
 * Returns an SQL condition on the table `parts`, which the caller frees. It holds for the
 * selection's hosts and labels but may hold for others too, so check each upload's metadata.
 */
char *filters_host_condition(const struct selection *selection);
