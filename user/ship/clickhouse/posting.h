/*
 * Posts files to the inbox, which needs no right but to insert there. A file is noted in the ledger
 * only after the server has taken it. The maintainer leaves out one that comes twice.
 */
#pragma once

#include "ship/follower.h"
#include "store/clickhouse/client.h"

/* All zeroes to start. */
struct posting {
	unsigned halvings; /* how often an insert was too large for the server or a proxy */
};

/* Updates the destination's ledger and counts. A failure is left in the client's `problem`. */
void posting_send(struct posting *posting, struct clickhouse *client,
		  struct destination *destination, const struct file_batch *batch);
