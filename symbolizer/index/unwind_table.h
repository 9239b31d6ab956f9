/* Packs a binary's unwind rules into the table that the kernel reads (bpf/abi/unwind_table.h). */
#pragma once

#include "base/dict.h"
#include "symbolizer/index/spans.h"

/*
 * Appends the table to the empty buffer `table`, and describes it in `layout`. The keys of `rules`
 * are the distinct rules. Each span is a range of file offsets, and its value is a rule's ID.
 */
void unwind_table_encode(const struct dict *rules, const span_vec *spans, struct buf *table,
			 struct unwind_layout *layout);
