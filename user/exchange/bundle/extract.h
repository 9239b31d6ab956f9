/* Copies a selection out of its source, as a bundle's segments. */
#pragma once

#include "analysis/core/coverage.h"
#include "exchange/bundle/redact.h"
#include "store/format/bundle.h"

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
