/* Passes each call of source.h on to the kind of source that the selection names. */
#include <malloc.h>

#include "source/core/kind.h"

#define KEPT_FREE_BYTES (64 << 20)
/* Larger arrays get their own pages, so that they leave no hole as they grow. */
#define LARGEST_HEAP_BLOCK (4 << 20)

static const struct source_kind *kind_of(const struct selection *selection)
{
	return selection->clickhouse.url ? &clickhouse_source : &file_source;
}

int source_read(const struct selection *selection, const struct source_reader *reader,
		struct source_outcome *outcome)
{
	/* Keep freed memory in one heap, since the next file's rows will need it again. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
	mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
	return kind_of(selection)->read(selection, reader, outcome);
}

struct time_span source_widen(const struct selection *selection, const struct source_reader *reader)
{
	return kind_of(selection)->widen ? kind_of(selection)->widen(selection, reader)
					 : selection->span;
}

int source_read_widened(struct selection *selection, const struct source_reader *reader,
			struct source_outcome *outcome)
{
	struct time_span wider = source_widen(selection, reader);

	if (span_length(wider) > span_length(selection->span))
		outcome->thinning.asked = selection->span;
	selection->span = wider;
	return source_read(selection, reader, outcome);
}

bool source_estimate(const struct selection *selection, const struct source_reader *reader,
		     struct source_effort *effort)
{
	*effort = (struct source_effort){};
	return kind_of(selection)->estimate &&
	       kind_of(selection)->estimate(selection, reader, effort);
}

int source_find_newest(const struct selection *selection, struct metadata *newest)
{
	*newest = (struct metadata){};
	return kind_of(selection)->find_newest(selection, newest);
}

int source_is_growing(const struct selection *selection, bool *is_growing)
{
	return kind_of(selection)->is_growing(selection, is_growing);
}

int64_t source_lateness(const struct selection *selection)
{
	return kind_of(selection)->lateness;
}

int source_extent(const struct selection *selection, struct time_span near,
		  struct time_span *extent)
{
	struct time_span found = {};
	int error = kind_of(selection)->extent(selection, near, &found);

	*extent = !error && found.start < found.end ? found : (struct time_span){};
	return error;
}
