/* Copies a selection out of its source, as a bundle's segments. */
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
	const struct selection *selection; /* its time is taken from `times` */
	struct bundle_times times;
	struct redactor *redactor; /* or NULL */
	void (*show_progress)(size_t done, size_t total);
};

/*
 * Every event is taken, unless the selection names one. Returns -EFBIG past the size of a file, and
 * SOURCE_FAILED if the samples cannot be read.
 */
MUST_CHECK int extract_bundle(const struct extract_request *request, struct buf *out,
			      struct source_outcome *outcome);
