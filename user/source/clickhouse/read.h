#pragma once

#include "source/core/source.h"
#include "store/clickhouse/client.h"

/* As source_read(). It hands nothing more over once the client has failed. */
void clickhouse_read(struct clickhouse *client, const struct selection *selection,
		     const struct source_reader *taker, struct source_outcome *outcome);
