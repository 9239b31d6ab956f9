#include "ship/clickhouse/posting.h"

#include "base/log.h"
#include "ship/clickhouse/inbox.h"

/* By default, a server batches only inserts of under 10 MiB. */
#define BYTES_IN_AN_INSERT (4U << 20)
#define MOST_HALVINGS 12

struct parcel {
	struct block block;
	VEC(struct upload_key) keys;
	size_t size;
	uint64_t samples;
};

static void take_chunk(void *context, struct chunk *chunk)
{
	struct parcel *found = context;

	vec_push(&found->keys, upload_key_of(&chunk->metadata));
	found->samples += chunk->metadata.stored;
	chunk_free(chunk);
}

/* The file is decoded first, so that damage is reported on the host that has it. */
static void add_file(struct parcel *parcel, const struct file_batch *batch,
		     const struct archive_file *file)
{
	struct parcel found = {};
	autobuf struct buf bytes = {};
	bool is_whole = file_batch_read(
		batch, file, (struct chunk_request){ .take = take_chunk, &found, &bytes });

	if (is_whole && found.keys.len > 1)
		log_warning("%s is several minutes' files joined together, so it is not sent",
			    file->path);
	else if (is_whole && found.keys.len) {
		inbox_add_file(&parcel->block, found.keys.at, &bytes);
		vec_push(&parcel->keys, *found.keys.at);
		parcel->size += bytes.len;
		parcel->samples += found.samples;
	}
	vec_free(&found.keys);
}

static void post(struct parcel *parcel, struct clickhouse *client, struct destination *destination)
{
	clickhouse_insert_small(client, &parcel->block);
	if (client->problem)
		return;
	vec_each(key, &parcel->keys)
		ledger_add(destination->ledger, key->start, key->id);
	destination->minutes_sent += parcel->keys.len;
	destination->samples_sent += parcel->samples;
	parcel->keys.len = parcel->size = parcel->samples = 0;
}

void posting_send(struct posting *posting, struct clickhouse *client,
		  struct destination *destination, const struct file_batch *batch)
{
	struct parcel parcel = {};

	block_init(&parcel.block, TABLE_INBOX);
	for (size_t i = 0; i < batch->count && !client->problem; i++) {
		struct upload_key key = upload_key_of_file(&batch->files[i]);

		if (key.length && ledger_has(destination->ledger, key.start, key.id))
			destination->minutes_skipped++;
		else
			add_file(&parcel, batch, &batch->files[i]);
		if (parcel.size >= BYTES_IN_AN_INSERT >> posting->halvings || i + 1 == batch->count)
			post(&parcel, client, destination);
	}
	/* Send less at a time from now on, or a proxy would refuse the same backlog for ever. */
	while (clickhouse_refuses_size(client) && posting->halvings < MOST_HALVINGS &&
	       BYTES_IN_AN_INSERT >> posting->halvings > parcel.size / 8)
		posting->halvings++;
	vec_free(&parcel.keys);
}
