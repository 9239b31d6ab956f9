#include "exchange/import/import.h"

#include <errno.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "exchange/import/perf_header.h"
#include "exchange/import/perf_script.h"
#include "model/profile_map.h"

/* No host has been up for 30 years, so a clock past this one tells the time of day. */
#define FIRST_TIME_OF_DAY (1000000000 * SECOND)
#define MAX_IMPORT_DAYS 366

static bool looks_folded(struct lines *lines, const char *line)
{
	struct perf_header header;
	bool is_header = perf_header_parse(line, &header);

	/* perf pads its fields with spaces, and a folded line has no such padding. */
	bool is_padded =
		!strchr(line, ';') && (*line == ' ' || (header.frame && strchr(header.frame, ' ')));

	if (header.has_time || perf_is_chain_line(line) || perf_is_chain_line(lines_peek(lines)) ||
	    perf_is_side_event(line) ||
	    (is_header && is_padded && (header.frame || header.has_padded_comm)))
		return false;
	return folded_has_weight(line) || !is_header;
}

static struct time_span span_in_file(const struct imported *imported)
{
	struct time_span span = { INT64_MAX, 0 };

	for (uint32_t i = 0; i < imported->sums.len; i++) {
		int64_t time = ((const struct imported_key *)dict_key(&imported->keys, i))->time;

		span = span_around(span, (struct time_span){ time, time + imported->slice });
	}
	return span;
}

bool import_read(int fd, const char *name, const struct import_options *options,
		 struct imported *imported)
{
	CLEANUP(lines_close) struct lines *lines = lines_open(fd, name);
	char *line;

	while ((line = lines_next(lines)) && line_says_nothing(line))
		perf_script_read_comment(line, imported);
	if (line &&
	    (options->format ? options->format == IMPORT_FOLDED : looks_folded(lines, line)))
		folded_parse(lines, line, options->event, options->column, imported);
	else
		perf_script_parse(lines, line, options->event, imported);
	/* The two columns of a differential file are different profiles, and need different IDs. */
	imported->hash = lines_hash(lines) ^ (uint64_t)(options->column % COLUMN_ONLY) << 32;
	if (!imported->has_times)
		imported->slice = SECOND;
	if (lines_failed(lines))
		return false;
	if (!imported->sums.len)
		log_error("%s has no samples", name);
	else if (span_length(span_in_file(imported)) > MAX_IMPORT_DAYS * DAY)
		log_error("%s spans more than the limit of %d days", name, MAX_IMPORT_DAYS);
	else
		return true;
	return false;
}

static int64_t round_down(int64_t time, int64_t unit)
{
	return time - time % unit;
}

struct import_placement import_place(const struct imported *imported,
				     const struct import_options *options, int64_t changed_at)
{
	struct time_span own = span_in_file(imported);
	/* Shift by whole seconds, so that the fractions stay as the file has them. */
	int64_t unit =
		imported->slice > SECOND || SECOND % imported->slice ? imported->slice : SECOND;
	int64_t first = round_down(own.start, unit), last = round_down(own.end - 1, unit);
	struct import_placement placement = { .basis = "its own times" };

	if (options->start)
		placement = (struct import_placement){ round_down(options->start, unit) - first,
						       .basis = "--start" };
	else if (own.start < FIRST_TIME_OF_DAY && imported->ended_at)
		placement = (struct import_placement){ round_down(imported->ended_at, unit) - last,
						       .basis = "its header, as the end" };
	else if (own.start < FIRST_TIME_OF_DAY)
		placement = (struct import_placement){ round_down(changed_at, unit) - last,
						       .basis = "when it was written, as the end" };
	placement.shift = MAX(placement.shift, -first);
	placement.span =
		(struct time_span){ own.start + placement.shift, own.end + placement.shift };
	return placement;
}

static void describe(const struct imported *imported, const struct import_options *options,
		     const struct imported_event *event, struct metadata *metadata)
{
	const char *host = options->host ?: *imported->host ? imported->host : "imported";
	autofree char *labels = json_dumps(options->labels, JSON_SORT_KEYS);
	autofree char *identity =
		must_asprintf("%s %s %s %ld", host, labels ?: "", event->name, metadata->minute);
	XXH128_hash_t id = XXH3_128bits_withSeed(identity, strlen(identity), imported->hash);

	text_hex(metadata->id, &id, sizeof(id));
	text_escape(metadata->host, sizeof(metadata->host), host, strlen(host));
	snprintf(metadata->scope, sizeof(metadata->scope), "import");
	memcpy(metadata->event, event->name, sizeof(metadata->event));
	memcpy(metadata->unit, event->unit, sizeof(metadata->unit));
	metadata->labels = json_incref(options->labels);
	metadata->slice_ns = imported->slice;
	metadata->period = event->all.weight / event->all.samples;
	/* Events are listed together to give ratios, which bare sample counts cannot give. */
	vec_each(other, &imported->events)
		if (imported->events.len > 1 && !streq(event->unit, UNIT_OF_SAMPLES))
			memcpy(vec_grow_to(&metadata->events, metadata->events.len)->text,
			       other->name, EVENT_NAME_SIZE);
}

static const struct imported_key *key_at(const struct imported *imported, const uint32_t *number)
{
	return dict_key(&imported->keys, *number);
}

/* The first event is written last, which makes it the one that readers show. */
static int compare_samples(const void *a, const void *b, void *imported)
{
	const struct imported_key *left = key_at(imported, a), *right = key_at(imported, b);

	return COMPARE(right->event, left->event) ?: COMPARE(left->time, right->time);
}

struct writer {
	const struct imported *imported;
	const struct import_options *options;
	const struct import_placement *placement;
	struct store *store;
	const uint32_t *next, *end;
};

static int store_minute(struct writer *writer, uint32_t event, int64_t minute)
{
	const struct imported *imported = writer->imported;
	CLEANUP(metadata_free) struct metadata metadata = { .minute = minute };
	CLEANUP(profile_free) struct profile profile;
	CLEANUP(profile_map_free) struct profile_map map = { &imported->profile, &profile };

	profile_init(&profile);
	describe(imported, writer->options, &imported->events.at[event], &metadata);
	vec_push(&metadata.spans, span_overlap(writer->placement->span,
					       (struct time_span){ minute, minute + MINUTE }));
	for (; writer->next < writer->end; writer->next++) {
		const struct imported_key *key = key_at(imported, writer->next);
		struct sample_sum sum = imported->sums.at[*writer->next];
		int64_t offset = key->time + writer->placement->shift - minute;

		if (key->event != event || offset >= MINUTE)
			break;

		struct row row = {
			profile_map_stack(&map, key->stack),
			offset / imported->slice,
			profile_intern(&profile.tasks,
				       *profile_task(&imported->profile, key->task)),
			profile_intern(&profile.sites, (struct site){}),
			key->cpu,
			.samples = sum.samples,
			.weight = sum.weight,
		};

		profile_add_row(&profile, row, NULL, 0);
		metadata.seen = metadata.stored += sum.samples;
	}
	return store_add_finished(writer->store, &metadata, &profile);
}

int import_store(const struct imported *imported, const struct import_options *options,
		 const struct import_placement *placement, struct store *store)
{
	autovec u32_vec order = {};
	int outcome = -EALREADY;

	for (uint32_t i = 0; i < imported->sums.len; i++)
		vec_push(&order, i);
	vec_sort(&order, compare_samples, imported);

	struct writer writer = {
		imported, options, placement, store, order.at, order.at + order.len
	};

	while (writer.next < writer.end) {
		const struct imported_key *key = key_at(imported, writer.next);
		int error = store_minute(&writer, key->event,
					 round_down(key->time + placement->shift, MINUTE));

		if (error && error != -EALREADY)
			return error;
		outcome = error ? outcome : 0;
	}
	return outcome;
}
