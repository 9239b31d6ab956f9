/* Copies a selection and its baseline out of a source, as the bytes of a bundle. */
#pragma once

#include "analysis/core/coverage.h"
#include "exchange/bundle/redact.h"
#include "store/format/bundle.h"

/* Asks for a baseline as long as the bundle's own time, but from ten minutes to an hour. */
#define DEFAULT_BASELINE (-1)

/*
 * Returns a bundle's times, given the time that was asked for, the part of it that was recorded,
 * and the length of the baseline. There is no baseline if no start was asked for.
 */
struct bundle_times extract_choose_times(struct time_span asked, struct time_span recorded,
					 int64_t baseline);

struct extract_request {
	const struct selection *selection; /* Its own time is ignored in favour of `times`. */
	struct bundle_times times;
	struct redactor *redactor; /* NULL keeps all names. */
	void (*show_progress)(size_t done, size_t total);
};

/*
 * Appends the bundle to `out`. It has every event, unless the selection names one. Returns 0,
 * SOURCE_FAILED, -EFBIG if it is too large for one file, or another negative errno.
 */
MUST_CHECK int extract_bundle(const struct extract_request *request, struct buf *out,
			      struct source_outcome *outcome);
