/* A selection as one OTLP message, which can be posted to a Collector as it is. */
#include <errno.h>

#include "base/log.h"
#include "exchange/export/format.h"
#include "exchange/export/otlp_profiles.h"
#include "exchange/export/recorded_span.h"

#define MAX_PROTOBUF_BYTES INT32_MAX

struct otlp_writer {
	struct otlp_dictionary dictionary;
	const char *weight;
	FILE *out;
	size_t size;
};

static void write_part(struct otlp_writer *writer, const struct buf *part)
{
	writer->size += part->len;
	if (part->len && writer->size <= MAX_PROTOBUF_BYTES)
		fwrite(part->at, 1, part->len, writer->out);
}

static void write_minute(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct otlp_writer *writer = context;
	struct time_span span =
		span_overlap(recorded_span(filter->metadata), filter->selection->span);
	autobuf struct buf profiles = {};

	if (writer->size > MAX_PROTOBUF_BYTES)
		return;
	/* A slice is selected by its start, which may come before the recorder's. */
	if (span.end <= span.start)
		span = recorded_span(filter->metadata);
	otlp_add_profiles(&writer->dictionary,
			  &(struct otlp_rows){ filter, rows->at, rows->len, writer->weight, span },
			  &profiles);
	write_part(writer, &profiles);
}

/* The rows may be too many to hold, so a second pass writes them a minute at a time. */
static int write_otlp(const struct export_input *input, FILE *out)
{
	struct otlp_writer writer = { .weight = input->weight, out };
	const struct row_observer observer = { write_minute,
					       &writer,
					       { .group_by = ALL_DIMENSIONS,
						 .vitals = OWNER_VITALS },
					       .needs_owners = true };
	CLEANUP(totals_free) struct totals again = {};
	autobuf struct buf dictionary = {};

	otlp_dictionary_init(&writer.dictionary, &again.profile);

	int error = totals_compute(
		&(struct totals_request){ input->selection, input->weight, .observer = &observer },
		&again);

	otlp_add_dictionary(&writer.dictionary, &dictionary);
	otlp_dictionary_free(&writer.dictionary);
	write_part(&writer, &dictionary);
	if (!error && writer.size > MAX_PROTOBUF_BYTES)
		return fail(EFBIG, "the profile is too large for OTLP. Select less");
	if (!error && again.all.samples < input->totals->all.samples)
		log_warning("%lu samples are left out, since only their sums are still stored",
			    input->totals->all.samples - again.all.samples);
	return error;
}

const struct export_format otlp_format = {
	.name = "otlp",
	.title = "OTLP",
	.extensions = { ".otlp" },
	.is_binary = true,
	.write = write_otlp,
};
