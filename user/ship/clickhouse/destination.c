/*
 * If a maintainer has given the database an inbox, the files go there, and a ledger notes which
 * have. Otherwise the shipper writes the tables itself, and asks them which minutes they have.
 */
#include "ship/clickhouse/destination.h"

#include "base/log.h"
#include "ship/clickhouse/bundles.h"
#include "ship/clickhouse/posting.h"
#include "ship/clickhouse/writer.h"

/* Past this many, the list would be too long for a URL, so every recorder's rollups are made. */
#define MAX_RECORDERS_NAMED 100

struct shipper {
	struct writer writer;
	const char *state_folder;
	bool has_inbox;
	struct posting posting;
	struct dict recorders; /* those whose minutes it has written or found */
	struct claims claims;  /* for the batch, if it is of bundles */
	const char *path;      /* of the file that is being read */
};

static void use_inbox(struct shipper *shipper)
{
	const struct clickhouse_options *options = shipper->writer.options;
	struct destination *destination = &shipper->writer.destination;

	destination->max_age = 0;
	if (destination->ledger)
		return;
	if (options->keep != KEEP_AS_STORED)
		log_warning("the database has a maintainer, so give --keep to `flamelog maintain`");

	const struct clickhouse *first = shipper->writer.servers.all.at;
	autofree char *name = must_asprintf("ClickHouse %.*s %s", (int)strcspn(first->url, "?"),
					    first->url, first->database);

	destination->ledger = ledger_open(shipper->state_folder, name);
	if (!destination->ledger)
		clickhouse_fail(shipper->writer.servers.used,
				"its inbox needs a --state folder that can be written to");
}

static void write_tables_alone(struct shipper *shipper)
{
	struct clickhouse *client = shipper->writer.servers.used;

	writer_keep_up(&shipper->writer, TABLE_SETTINGS);
	if (!clickhouse_denies_access(client))
		return;

	autofree char *words = must_strdup(client->problem);

	clickhouse_forget_problem(client);
	clickhouse_fail(client,
			"the user sees no inbox in the database '%s', and may not write its other "
			"tables. `flamelog maintain` makes the inbox. The server says: %s",
			client->database, words);
}

static bool prepare(struct destination *destination)
{
	struct shipper *shipper = (struct shipper *)destination;
	struct writer *writer = &shipper->writer;
	struct clickhouse *client = writer->servers.used;

	if (!writer_needs_upkeep(writer))
		return true;
	shipper->has_inbox = !writer->options->sends_bundles &&
			     clickhouse_has_table(client, client->database, "inbox");
	if (shipper->has_inbox)
		use_inbox(shipper);
	else
		write_tables_alone(shipper);
	return writer_is_well(writer);
}

/* A bundle's key is all zeroes, since its minutes are known only once it is read. */
static upload_key_vec survey(struct shipper *shipper, const struct file_batch *batch)
{
	upload_key_vec keys = {};

	for (size_t i = 0; i < batch->count; i++) {
		vec_push(&keys, upload_key_of_file(&batch->files[i]));
		if (vec_last(&keys).length)
			profile_intern(&shipper->recorders, vec_last(&keys).recorder);
	}
	writer_survey(&shipper->writer, &keys);
	return keys;
}

static void add_minute(void *context, struct chunk *chunk)
{
	struct shipper *shipper = context;
	struct upload_key key = upload_key_of(&chunk->metadata);

	profile_intern(&shipper->recorders, key.recorder);
	if (claims_leave_out(&shipper->claims, shipper->path, &chunk->metadata)) {
		shipper->writer.destination.minutes_skipped++;
		agenda_note(&shipper->writer.agenda, key.start);
	} else {
		writer_add(&shipper->writer, chunk);
	}
	chunk_free(chunk);
}

static void write_files(struct shipper *shipper, const struct file_batch *batch)
{
	struct writer *writer = &shipper->writer;
	autovec upload_key_vec keys = survey(shipper, batch);

	if (writer->options->sends_bundles)
		bundles_settle(writer->servers.used, batch->files, batch->count, &shipper->claims);
	for (size_t i = 0; i < keys.len && !writer->servers.used->problem; i++) {
		shipper->path = batch->files[i].path;
		if (writer_has(writer, keys.at[i].id))
			writer->destination.minutes_skipped++;
		else
			file_batch_read(batch, &batch->files[i],
					(struct chunk_request){ .take = add_minute, shipper });
	}
	claims_free(&shipper->claims);
	writer_flush(writer);
}

static bool send_files(struct destination *destination, const struct file_batch *batch)
{
	struct shipper *shipper = (struct shipper *)destination;

	if (shipper->has_inbox)
		posting_send(&shipper->posting, shipper->writer.servers.used, destination, batch);
	else
		write_files(shipper, batch);
	return writer_is_well(&shipper->writer);
}

static bool roll_up(struct destination *destination)
{
	struct shipper *shipper = (struct shipper *)destination;
	uint32_t count = dict_count(&shipper->recorders);
	autobuf struct buf own = {};

	if (shipper->has_inbox || !count)
		return true;
	for (uint32_t i = 0; i < count; i++)
		buf_printf(&own, "%s%lu%s", i ? ", " : "recorder IN (",
			   *(const uint64_t *)dict_key(&shipper->recorders, i),
			   i + 1 < count ? "" : ")");
	writer_summarize(&shipper->writer,
			 (struct summary_request){ count > MAX_RECORDERS_NAMED ? "1" : own.at });
	return writer_is_well(&shipper->writer);
}

static void close_shipper(struct destination *destination)
{
	struct shipper *shipper = (struct shipper *)destination;

	ledger_close(destination->ledger);
	writer_close(&shipper->writer);
	dict_free(&shipper->recorders);
	free(shipper);
}

struct destination *clickhouse_destination(const struct clickhouse_options *options,
					   const char *state_folder)
{
	struct shipper *shipper = must_malloc(sizeof(*shipper));

	*shipper = (struct shipper){ .writer.destination = { .prepare = prepare,
							     .send = send_files,
							     .finish = roll_up,
							     .close = close_shipper },
				     .state_folder = state_folder };
	if (writer_open(&shipper->writer, options))
		return &shipper->writer.destination;
	close_shipper(&shipper->writer.destination);
	return NULL;
}
