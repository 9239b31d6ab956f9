/*
 * Runs SQL over ClickHouse's HTTP interface. Names from profiled programs are untrusted, so they
 * never appear in the text of a query.
 *
 * The first failure sets the client's `problem`. From then on the client sends nothing and returns
 * empty answers, so a caller can make a series of calls and check `problem` once at the end.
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
	unsigned release; /* the first number of the server's version, once it is greeted */
	char *problem;
};

/* Returns NULL, or what is wrong with the URL. It may name a database with ?database=NAME. */
const char *clickhouse_url_problem(const char *url);

/* Returns whether the name is short and has only letters, digits and the characters in `others`. */
bool clickhouse_name_is_plain(const char *name, const char *others);

/*
 * Sets up a client, without contacting the server. Returns false, after logging why, if it cannot,
 * as when the credentials are unreadable. Close the client either way.
 */
bool clickhouse_open(struct clickhouse *client, struct http_server server);
void clickhouse_close(struct clickhouse *client);

/* Asks for the server's version, which decides the settings of later queries. It needs no right. */
void clickhouse_greet(struct clickhouse *client);

/* Sets the client's problem, unless it already has one. */
void clickhouse_fail(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* Returns whether the problem is a missing table or database. */
bool clickhouse_lacks_tables(const struct clickhouse *client);

/* Returns whether the problem is a right that the user lacks. */
bool clickhouse_denies_access(const struct clickhouse *client);

/* Returns whether the problem is a request that was too large for the server or a proxy. */
bool clickhouse_refuses_size(const struct clickhouse *client);

/* Clears the problem, so that the client sends queries again. */
void clickhouse_forget_problem(struct clickhouse *client);

/*
 * Sends a set of numbers along with the next query, which can then say `x IN name`. The name and
 * the numbers must stay valid until that query has run.
 */
void clickhouse_attach(struct clickhouse *client, const char *name, const u64_vec *numbers);

/*
 * The rows that a query returned, in the format RowBinary. Select every number as UInt64, and read
 * the cells in order with the calls below, for as long as `rest.left` is not 0.
 */
struct answer {
	struct buf bytes;
	struct cursor rest;
	struct clickhouse *client;
};

/* Runs a query in the client's database. Free the answer even if the query has failed. */
struct answer clickhouse_select(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/*
 * Does the same in the format Native, which the server writes far more quickly for arrays. That is
 * a series of blocks. Each starts with answer_block(), and each of its columns with
 * answer_column().
 */
struct answer clickhouse_select_columns(struct clickhouse *client, const char *format, ...)
	PRINTF_LIKE(2);

/* Frees the answer. If a row was cut short or malformed, it also sets the client's problem. */
void answer_free(struct answer *answer);

#define autoanswer CLEANUP(answer_free)

static inline uint64_t answer_number(struct answer *answer)
{
	return cursor_uint(&answer->rest, sizeof(uint64_t));
}

/* Returns the bytes of a string if `width` is 1, or those of an array of numbers if it is 8. */
static inline struct cursor answer_run(struct answer *answer, size_t width)
{
	uint64_t count = cursor_uleb(&answer->rest);

	return cursor_split(&answer->rest, MIN(count, UINT32_MAX) * width);
}

/* Returns the block's number of rows. */
static inline uint32_t answer_block(struct answer *answer)
{
	cursor_uleb(&answer->rest);
	return cursor_uleb(&answer->rest);
}

/* Returns the cells of a column of UInt64, or for arrays the count of the items up to each's end.
 */
static inline struct cursor answer_column(struct answer *answer, uint32_t rows)
{
	answer_run(answer, 1);
	answer_run(answer, 1);
	return cursor_split(&answer->rest, rows * sizeof(uint64_t));
}

/* Reads a string into `room`, and returns it with a NUL at its end. */
const char *answer_text(struct answer *answer, struct buf *room);

/*
 * Runs a query that selects one number. Returns that, or 0 if there is no row or the query fails.
 */
uint64_t clickhouse_number(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* Does the same outside the client's database, which may not exist yet. */
uint64_t clickhouse_system_number(struct clickhouse *client, const char *format, ...)
	PRINTF_LIKE(2);

/* Returns the time by the server's clock, in nanoseconds, or 0 if the query fails. */
int64_t clickhouse_time(struct clickhouse *client);

/* Returns whether the server has the table, and the user has any right to it. */
bool clickhouse_has_table(struct clickhouse *client, const char *database, const char *table);

/* Runs a statement such as CREATE or ALTER, also outside the client's database. */
void clickhouse_define(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* Runs an INSERT, and waits until every shard has its rows. */
void clickhouse_insert_select(struct clickhouse *client, const char *format, ...) PRINTF_LIKE(2);

/* Inserts the block's rows in the same way, and empties the block. */
void clickhouse_insert(struct clickhouse *client, struct block *block);

/*
 * Does the same with rows that are already compressed, and lets the server store them together with
 * other hosts' rows.
 */
void clickhouse_insert_small(struct clickhouse *client, struct block *block);

/* Sets the client's problem if the tables are missing, or were made by a later release. */
void clickhouse_check_version(struct clickhouse *client);
