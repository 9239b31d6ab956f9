#include "ship/clickhouse/maintainer.h"

#include "base/log.h"
#include "base/text.h"
#include "ship/clickhouse/inbox.h"
#include "ship/clickhouse/writer.h"
#include "store/format/format.h"

#define BYTES_IN_A_FETCH (16U << 20)
/* A file may show this long after the time at which it was received. */
#define LONGEST_INSERT (6 * MINUTE)
/* A period is summed once it has got no minute for longer than a shipper's usual interval. */
#define QUIET_TIME (40 * SECOND)
/* While a minute is in the inbox, a maintainer that starts can tell that it may lack rollups. */
#define INBOX_LIFE DAY
/* Forgetting the dictionaries' entries costs queries, and the fleet has many more than a host. */
#define KNOWN_ENTRIES 4000000

struct maintainer {
	struct writer writer;
	char *own_recorders, *own_files; /* SQL conditions */
	bool is_first, is_last_round, has_agenda;
	int64_t last_look; /* by the server's clock; 0 if the whole inbox is to be looked at */
};

static bool is_too_old(const struct writer *writer, int64_t minute)
{
	return writer->destination.max_age &&
	       minute < clock_read(CLOCK_REALTIME) - writer->destination.max_age;
}

static void recover_agenda(struct maintainer *maintainer)
{
	struct clickhouse *client = maintainer->writer.servers.used;
	autoanswer struct answer answer = clickhouse_select(
		client, "SELECT DISTINCT toUInt64(start) FROM inbox WHERE position = 0 AND %s",
		maintainer->own_files);

	while (answer.rest.left)
		agenda_note(&maintainer->writer.agenda, (uint32_t)answer_number(&answer) * SECOND);
	maintainer->has_agenda = !client->problem;
}

static bool prepare(struct destination *destination)
{
	struct maintainer *maintainer = (struct maintainer *)destination;
	struct writer *writer = &maintainer->writer;
	struct clickhouse *client = writer->servers.used;

	if (!writer_needs_upkeep(writer))
		return true;
	writer_keep_up(writer, TABLE_INBOX);
	if (!maintainer->has_agenda)
		recover_agenda(maintainer);
	if (clickhouse_number(client, "SELECT toUInt64(max(format)) FROM inbox") > FORMAT_VERSION)
		log_warning(
			"some minutes at %s are of a later flamelog, and wait for this one to be "
			"upgraded",
			client->url);
	maintainer->last_look = 0;
	return writer_is_well(writer);
}

/* The key is all zeroes if the file has no header. */
static struct upload_key read_key(const struct inbox_file *file)
{
	CLEANUP(segment_free) struct segment first;
	struct cursor bytes = cursor_over(file->bytes.at, file->bytes.len);

	return segment_open(&bytes, &first) || first.metadata.bundle
		       ? (struct upload_key){}
		       : upload_key_of(&first.metadata);
}

/* A damaged file gives nothing, so that a whole one with the same minute can still be stored. */
static void store_file(struct writer *writer, const struct inbox_file *file, struct upload_key key)
{
	CLEANUP(chunk_vec_free) chunk_vec chunks = {};

	if (key.length && (writer_has(writer, key.id) || is_too_old(writer, key.start))) {
		writer->destination.minutes_skipped++;
		return;
	}

	enum segment_status status =
		chunks_decode(&(struct chunk_request){ .take = chunk_vec_take, &chunks },
			      cursor_over(file->bytes.at, file->bytes.len));

	if (!status && key.length && chunks.len == 1)
		writer_add(writer, chunks.at);
	else
		log_warning("a file for %s that was received at %s %s, so it is left out",
			    time_text(file->start).text, time_text(file->received).text,
			    status ? segment_problem(status) : "is not one minute of a host");
}

/* A file that a lagging replica does not give stays in the inbox, for the next look. */
static void store_files(struct writer *writer, inbox_file_vec files)
{
	struct clickhouse *client = writer->servers.used;
	autovec upload_key_vec keys = {};

	inbox_fetch(client, files);
	vec_each(file, &files)
		vec_push(&keys, read_key(file));
	writer_survey(writer, &keys);
	for (size_t i = 0; i < keys.len && !client->problem; i++)
		if (files.at[i].was_found)
			store_file(writer, &files.at[i], keys.at[i]);
	writer_flush(writer);
	inbox_mark_taken(client, files);
	vec_each(file, &files)
		vec_free(&file->bytes);
}

static void summarize(struct maintainer *maintainer, int64_t quiet)
{
	writer_summarize(&maintainer->writer,
			 (struct summary_request){ maintainer->own_recorders, quiet, true });
}

static void take_received(struct maintainer *maintainer, struct time_span span)
{
	struct clickhouse *client = maintainer->writer.servers.used;

	for (bool has_more = true; has_more && !client->problem;) {
		autovec inbox_file_vec files = inbox_list(client, maintainer->own_files, span);

		for (size_t first = 0, end = 0; first < files.len && !client->problem;
		     first = end) {
			for (uint64_t size = 0; end < files.len && size < BYTES_IN_A_FETCH; end++)
				size += files.at[end].size;
			store_files(&maintainer->writer,
				    (inbox_file_vec){ files.at + first, end - first });
		}
		has_more = files.len == INBOX_LISTING_LIMIT;
		if (has_more)
			summarize(maintainer, QUIET_TIME);
	}
}

static bool work(struct destination *destination)
{
	struct maintainer *maintainer = (struct maintainer *)destination;
	struct clickhouse *client = maintainer->writer.servers.used;
	int64_t now = clickhouse_time(client);
	bool looks_at_all = !maintainer->last_look || now < maintainer->last_look;
	autovec time_span_vec spans = looks_at_all ? inbox_hours(client) : (time_span_vec){};

	if (!looks_at_all)
		vec_push(&spans,
			 (struct time_span){ maintainer->last_look - LONGEST_INSERT, INT64_MAX });
	vec_each(span, &spans)
		take_received(maintainer, *span);
	maintainer->last_look = now;
	summarize(maintainer, maintainer->is_last_round ? 0 : QUIET_TIME);
	if (looks_at_all && maintainer->is_first)
		inbox_drop_taken(&maintainer->writer.servers, now - INBOX_LIFE);
	return writer_is_well(&maintainer->writer);
}

static void tell_outcome(const struct destination *destination)
{
	log_info("stored %lu minute%s with %lu samples at %s; %lu were there or too old",
		 destination->minutes_sent, plural(destination->minutes_sent),
		 destination->samples_sent, destination->url, destination->minutes_skipped);
}

static void close_maintainer(struct destination *destination)
{
	struct maintainer *maintainer = (struct maintainer *)destination;

	writer_close(&maintainer->writer);
	free(maintainer->own_recorders);
	free(maintainer->own_files);
	free(maintainer);
}

struct destination *clickhouse_maintainer(const struct clickhouse_options *options,
					  struct share share, bool is_last_round)
{
	struct maintainer *maintainer = must_malloc(sizeof(*maintainer));
	char *recorders = must_asprintf("recorder %% %u = %u", share.count, share.number);
	struct writer *writer = &maintainer->writer;

	*maintainer = (struct maintainer){
		.writer.destination = { .prepare = prepare,
					.finish = work,
					.tell_outcome = tell_outcome,
					.close = close_maintainer },
		.own_recorders = recorders,
		.own_files = must_asprintf("%s AND format <= %d", recorders, FORMAT_VERSION),
		.is_first = !share.number,
		.is_last_round = is_last_round,
	};
	if (!writer_open(writer, options)) {
		close_maintainer(&writer->destination);
		return NULL;
	}
	writer->load.stacks.max_known = writer->load.names.max_known = KNOWN_ENTRIES;
	return &writer->destination;
}
