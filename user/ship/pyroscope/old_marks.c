#include "ship/pyroscope/old_marks.h"

#include <xxhash.h>

#include "base/clock.h"

/* How those shippers split a profile. */
#define OLD_MAX_STACKS 16000
#define OLD_MAX_BYTES (4 << 20)

static bool has_mark(const struct sender_options *options, const char *id, const char *series,
		     size_t request_number)
{
	autofree char *key = must_asprintf("%s\n%s\n%s\n%s\n%zu", options->server.url,
					   options->tenant ?: "", id, series, request_number);
	autofree char *path = must_asprintf("%s/sent-%016lx", options->state_folder,
					    XXH3_64bits(key, strlen(key)));

	return !access(path, F_OK);
}

void old_marks_skip_sent(const struct sender_options *options, const struct metadata *metadata,
			 const char *series, struct plain_profile *profile)
{
	for (size_t number = 0; profile->count && has_mark(options, metadata->id, series, number);
	     number++) {
		autobuf struct buf packed = {};
		struct plain_profile sent = *profile;

		sent.count = MIN(sent.count, OLD_MAX_STACKS);
		while (pprof_pack_plain(&sent, &packed) > OLD_MAX_BYTES && sent.count > 1) {
			packed.len = 0;
			sent.count /= 2;
		}
		profile->stacks += sent.count;
		profile->count -= sent.count;
		profile->span.start += MILLISECOND;
		profile->span.end = MAX(profile->span.end, profile->span.start);
	}
}
