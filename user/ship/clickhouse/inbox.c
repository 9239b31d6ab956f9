#include "ship/clickhouse/inbox.h"

#include "base/clock.h"
#include "base/dict.h"
#include "base/log.h"
#include "base/system/random.h"
#include "store/format/format.h"

/* ClickHouse merges thousands of rows at a time, so whole files would take too much memory. */
#define PIECE_SIZE 8192

void inbox_add_file(struct block *block, const struct upload_key *key, const struct buf *bytes)
{
	uint64_t ticket = random_number();

	for (size_t position = 0; position < bytes->len; position += PIECE_SIZE) {
		block_add(block, ticket, key->recorder, key->start / SECOND, FORMAT_VERSION,
			  bytes->len, position);
		block_add_bytes(block, bytes->at + position,
				MIN(bytes->len - position, PIECE_SIZE));
	}
}

static char *received_within(struct time_span span)
{
	return must_asprintf("received BETWEEN toDateTime(%ld) AND toDateTime(%ld)",
			     MAX(span.start, 0) / SECOND, MIN((span.end - 1) / SECOND, UINT32_MAX));
}

time_span_vec inbox_hours(struct clickhouse *client)
{
	time_span_vec hours = {};
	autoanswer struct answer answer =
		clickhouse_select(client, "SELECT DISTINCT toUInt64(intDiv(toUInt32(received), "
					  "3600) * 3600) AS hour FROM inbox ORDER BY hour");

	while (answer.rest.left) {
		int64_t start = (uint32_t)answer_number(&answer) * SECOND;

		vec_push(&hours, (struct time_span){ start, start + HOUR });
	}
	return hours;
}

static int compare_minutes(const void *a, const void *b, void *context)
{
	return COMPARE(((const struct inbox_file *)a)->start,
		       ((const struct inbox_file *)b)->start);
}

inbox_file_vec inbox_list(struct clickhouse *client, const char *condition, struct time_span span)
{
	autofree char *time = received_within(span);
	inbox_file_vec files = {};
	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT ticket, toUInt64(size), toUInt64(received), toUInt64(start) FROM inbox "
		"WHERE %s AND position = 0 AND %s AND ticket GLOBAL NOT IN (SELECT ticket FROM "
		"taken WHERE %s) ORDER BY received LIMIT %d",
		time, condition, time, INBOX_LISTING_LIMIT);

	while (answer.rest.left) {
		struct inbox_file file = { answer_number(&answer) };

		file.size = answer_number(&answer);
		file.received = (uint32_t)answer_number(&answer) * SECOND;
		file.start = (uint32_t)answer_number(&answer) * SECOND;
		vec_push(&files, file);
	}
	vec_sort(&files, compare_minutes, NULL);
	return files;
}

void inbox_fetch(struct clickhouse *client, inbox_file_vec files)
{
	struct time_span span = { INT64_MAX, 0 };
	CLEANUP(dict_free) struct dict known = {};
	autovec VEC(struct inbox_file *) of_ticket = {};
	autovec u64_vec tickets = {};

	vec_each(file, &files) {
		*vec_grow_to(&of_ticket, dict_add(&known, &file->ticket, sizeof(uint64_t))) = file;
		vec_push(&tickets, file->ticket);
		span = span_around(span,
				   (struct time_span){ file->received, file->received + SECOND });
	}

	autofree char *time = received_within(span);

	clickhouse_attach(client, "tickets", &tickets);

	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT ticket, toUInt64(position), substring(piece, 1, %d) FROM inbox WHERE %s "
		"AND "
		"ticket IN tickets AND position <= least(size, %u) ORDER BY ticket, position",
		PIECE_SIZE, time, MAX_FRAME_BYTES);

	while (answer.rest.left) {
		uint32_t number =
			dict_find(&known, &(uint64_t){ answer_number(&answer) }, sizeof(uint64_t));
		uint64_t position = answer_number(&answer);
		struct cursor piece = answer_run(&answer, 1);

		if (number >= of_ticket.len || of_ticket.at[number]->bytes.len != position)
			continue;
		of_ticket.at[number]->was_found = true;
		buf_add(&of_ticket.at[number]->bytes, piece.at, piece.left);
	}
}

void inbox_mark_taken(struct clickhouse *client, inbox_file_vec files)
{
	struct block block;

	block_init(&block, TABLE_TAKEN);
	vec_each(file, &files)
		if (file->was_found)
			block_add(&block, file->received / SECOND, file->ticket);
	clickhouse_insert(client, &block);
}

void inbox_drop_taken(struct servers *servers, int64_t until)
{
	struct clickhouse *client = servers->used;

	if (client->problem)
		return;

	autovec time_span_vec hours = inbox_hours(client);

	vec_each(hour, &hours) {
		if (hour->end > until)
			break;

		autovec inbox_file_vec left = inbox_list(client, "1", *hour);

		if (left.len)
			continue;
		servers_drop_partition(servers, TABLE_INBOX, hour->start / HOUR);
		servers_drop_partition(servers, TABLE_TAKEN, hour->start / HOUR);
	}
	if (client->problem)
		log_warning("the inbox at %s cannot be emptied: %s", client->url, client->problem);
	clickhouse_forget_problem(client);
}
