#include "analysis/explain/history/reach.h"

/* This is about one minute of a busy host. */
#define MAX_BYTES (2 << 20)
/* Opening a file costs as much as decoding this many bytes. */
#define BYTES_OF_OPENING 1024
/* Beside blocks there may be a few minutes that are damaged, or too new to have been summed. */
#define MAX_STRAY_FILES 10

bool reach_covers(struct reach *reach, struct time_span span)
{
	struct selection selection = *reach->selection;
	const struct source_reader reader = { .sections = ALL_SECTIONS,
					      .aggregation = reach->aggregation };
	struct source_effort effort;

	selection.span = span;
	if (!source_estimate(&selection, &reader, &effort))
		return false;
	if (effort.sums && effort.minutes <= MAX_STRAY_FILES)
		return true;

	uint64_t bytes = reach->bytes + effort.bytes + effort.minutes * BYTES_OF_OPENING;

	reach->bytes = bytes <= MAX_BYTES ? bytes : reach->bytes;
	return bytes <= MAX_BYTES;
}

struct time_span reach_back(struct reach *reach, struct time_span span)
{
	int64_t start = span.end;

	while (start > span.start) {
		struct time_span day = { MAX((start - 1) / DAY * DAY, span.start), start };

		if (!reach_covers(reach, day))
			break;
		start = day.start;
	}
	return (struct time_span){ start, span.end };
}
