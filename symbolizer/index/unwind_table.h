/* Packs a builder's unwind rules into the table that unwind_format.h describes. */
#pragma once

#include "symbolizer/index/builder.h"

void unwind_table_encode(struct builder *builder, struct buf *table, struct unwind_layout *layout);
