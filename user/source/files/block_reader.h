/* Loads the pieces that answer a query, and makes them look like files. */
#pragma once

#include "source/files/block_query.h"
#include "source/files/shared_block.h"

/* May run on any thread. Returns what piece_read() does. */
int block_query_load(struct block_query *query, struct shared_block *shared, struct time_span span,
		     struct piece *piece);

/* Moves a loaded recording's tables to the reader's profile, and sets its slice to theirs. */
void block_query_take(struct block_query *query, struct shared_block *shared,
		      struct recording *recording);
