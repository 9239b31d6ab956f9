/*
 * Applies a selection to a block before its rows are copied to the reader. It may let more through
 * than is selected, since the reader applies the selection again.
 */
#pragma once

#include "source/files/block_query.h"
#include "source/files/shared_block.h"

/* These return whether each entry may be selected. The caller frees the array. */
bool *sieve_stacks(struct block_query *query, const struct block_dictionary *dictionary);
bool *sieve_series(const struct selection *selection, const struct profile *names);

/* Reads a piece's tables of tasks, with all of each process that has anything selected. */
int sieve_read_processes(struct block_query *query, const struct shared_block *shared,
			 struct piece_request request, struct piece *piece);
