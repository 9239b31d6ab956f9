#include "store/retention/block_sweep.h"

#include <sys/stat.h>

#include "base/io.h"
#include "store/archive/block_names.h"

/* Returns 0 for anything but a block that can be made again. */
static uint64_t size_of_block(int day, const char *name, struct time_span *span)
{
	struct stat status;
	bool is_thinned;

	return block_name_parse(name, span, &is_thinned) && !is_thinned &&
			       !fstatat(day, name, &status, AT_SYMLINK_NOFOLLOW) &&
			       S_ISREG(status.st_mode)
		       ? MAX(status.st_blocks, 1) * 512
		       : 0;
}

uint64_t blocks_size(int day)
{
	CLEANUP(name_vec_free) name_vec names = {};
	uint64_t bytes = 0;

	list_directory(day, ".", &names);
	vec_each(name, &names)
		bytes += size_of_block(day, *name, &(struct time_span){});
	return bytes;
}

uint64_t blocks_sweep(int day, const minute_vec *kept, int64_t until, bool has_lost_minutes)
{
	CLEANUP(name_vec_free) name_vec names = {};
	uint64_t freed = 0;

	list_directory(day, ".", &names);
	vec_each(name, &names) {
		struct time_span span = {};
		uint64_t bytes = size_of_block(day, *name, &span);
		bool is_needed = span.end > until;

		vec_each(minute, kept)
			is_needed |= *minute >= span.start && *minute < span.end;
		if (bytes && (!is_needed || (has_lost_minutes && span_length(span) == DAY)) &&
		    !unlinkat(day, *name, 0))
			freed += bytes;
	}
	if (!kept->len && until == INT64_MAX)
		unlinkat(day, BLOCK_DRAFT_NAME, 0);
	return freed;
}
