/* What each kind of source provides. The calls of the same names in source.h have the contracts. */
#pragma once

#include "source/core/source.h"

struct source_kind {
	int (*read)(const struct selection *selection, const struct source_reader *reader,
		    struct source_outcome *outcome);
	/* It gets metadata of all zeroes, and leaves that as it is if it finds nothing. */
	int (*find_newest)(const struct selection *selection, struct metadata *newest);
	int (*is_growing)(const struct selection *selection, bool *is_growing);
	/* If it finds nothing, it leaves an extent whose start is not before its end. */
	int (*extent)(const struct selection *selection, struct time_span near,
		      struct time_span *extent);
	/* These two may be NULL. */
	struct time_span (*widen)(const struct selection *selection,
				  const struct source_reader *reader);
	bool (*estimate)(const struct selection *selection, const struct source_reader *reader,
			 struct source_effort *effort);
	int64_t lateness; /* How long after their time samples may still arrive. */
};

extern const struct source_kind file_source, clickhouse_source;
