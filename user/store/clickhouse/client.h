/*
 * SQL over ClickHouse's HTTP interface. The text of a query holds numbers, never names.
 * After a failure a client sends nothing more and gives empty answers, so callers check
 * `problem` once, after a run of calls.
 */
#pragma once

#include "base/cursor.h"
#include "base/http.h"
#include "store/clickhouse/block.h"

struct clickhouse {
	struct http_client *http;
	char *url; /* without the database */
	char *database;
	struct http_request next;
	char *problem;
};

/* As http_url_problem(). A URL may name its database with ?database=NAME. */
const char *clickhouse_url_problem(const char *url);

/* Letters, digits and those other characters. */
bool clickhouse_name_is_plain(const char *name, const char *others);

/* False, after logging why, if the credentials cannot be read. Close it either way. */
bool clickhouse_open(struct clickhouse *client, struct http_server server);
void clickhouse_close(struct clickhouse *client);

void clickhouse_fail(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* Whether it failed for want of a table or a database. */
bool clickhouse_lacks_tables(const struct clickhouse *client);
bool clickhouse_refuses_size(const struct clickhouse *client);
void clickhouse_forget_problem(struct clickhouse *client);

/* The next query can say `x IN name`. The numbers must stay until then. */
void clickhouse_attach(struct clickhouse *client, const char *name, const u64_vec *numbers);

/* Rows in RowBinary. Select numbers as UInt64, and read them with the calls below. */
struct answer {
	struct buf bytes;
	struct cursor rest;
	struct clickhouse *client;
};

struct answer clickhouse_select(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* The client fails if a row was cut short. */
void answer_free(struct answer *answer);

#define autoanswer CLEANUP(answer_free)

static inline uint64_t answer_number(struct answer *answer)
{
	return cursor_uint(&answer->rest, sizeof(uint64_t));
}

/* A string, or with a width of 8 an array of numbers. */
static inline struct cursor answer_run(struct answer *answer, size_t width)
{
	uint64_t count = cursor_uleb(&answer->rest);

	return cursor_split(&answer->rest, MIN(count, UINT32_MAX) * width);
}

/* The text is kept in `room`. */
const char *answer_text(struct answer *answer, struct buf *room);

/* The one number that is selected, or 0 if there is no row. */
uint64_t clickhouse_number(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* These run outside the database, which may not be there yet. The second is for DDL. */
uint64_t clickhouse_system_number(struct clickhouse *client, const char *format, ...)
	PRINTF_LIKE(2);
void clickhouse_define(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* These return when every shard has the rows. The second empties the block. */
void clickhouse_insert_select(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);
void clickhouse_insert(struct clickhouse *client, struct block *block);

/* Fails if the tables are of a later release. */
void clickhouse_check_version(struct clickhouse *client);
