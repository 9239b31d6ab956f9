/* Reads samples and vitals from ClickHouse, and hands them to a reader as if they were files. */
#pragma once

#include "source/core/source.h"
#include "store/clickhouse/client.h"

/*
 * Works like source_read(), but leaves a failure in the client's `problem`. After a failure it
 * hands nothing more to the reader.
 */
void clickhouse_read(struct clickhouse *client, const struct selection *selection,
		     const struct source_reader *taker, struct source_outcome *outcome);
