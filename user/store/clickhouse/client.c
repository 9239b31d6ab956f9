#include "store/clickhouse/client.h"

#include <ctype.h>
#include <stdarg.h>

#include "base/clock.h"
#include "base/gzip.h"
#include "base/io.h"
#include "base/log.h"
#include "base/text.h"
#include "store/clickhouse/settings.h"

#define DEFAULT_DATABASE "flamelog"
#define DATABASE_KEY "database="
#define PATIENCE_SECONDS 300
#define FASTEST_GZIP 1
#define UNKNOWN_TABLE "Code: 60"
#define UNKNOWN_DATABASE "Code: 81"
#define ACCESS_DENIED "Code: 497"
#define UNKNOWN_ON_A_SHARD "There is no table"
#define TOO_LARGE "HTTP 413"
#define MAX_NAME_LENGTH 64

#define FORMATTED(format)                                 \
	({                                                \
		va_list args_;                            \
		char *text_;                              \
		va_start(args_, format);                  \
		if (vasprintf(&text_, format, args_) < 0) \
			die_of_memory();                  \
		va_end(args_);                            \
		text_;                                    \
	})

/* Returns the URL without its database. */
static char *take_database(const char *url, char **database)
{
	autofree char *copy = must_strdup(url);
	char *rest = copy;
	struct buf bare = {};

	*database = must_strdup(DEFAULT_DATABASE);
	buf_add_text(&bare, strsep(&rest, "?"));
	for (const char *parameter; (parameter = strsep(&rest, "&"));) {
		if (starts_with(parameter, DATABASE_KEY)) {
			free(*database);
			*database = must_strdup(parameter + strlen(DATABASE_KEY));
		} else if (*parameter) {
			buf_printf(&bare, "%c%s", strchr(bare.at, '?') ? '&' : '?', parameter);
		}
	}
	return bare.at;
}

bool clickhouse_name_is_plain(const char *name, const char *others)
{
	for (const char *at = name; *at; at++)
		if (!isascii(*at) || !(isalnum(*at) || strchr(others, *at)))
			return false;
	return *name && strlen(name) <= MAX_NAME_LENGTH;
}

const char *clickhouse_url_problem(const char *url)
{
	autofree char *database = NULL;
	autofree char *bare = take_database(url, &database);

	return http_url_problem(url)
		       ?: clickhouse_name_is_plain(database, "_")
			  ? NULL
			  : "a database's name must be up to 64 letters, digits and _";
}

bool clickhouse_open(struct clickhouse *client, struct http_server server)
{
	*client = (struct clickhouse){};
	server.url = client->url = take_database(server.url, &client->database);
	client->http = http_open(server, "CLICKHOUSE");
	return client->http;
}

void clickhouse_close(struct clickhouse *client)
{
	http_close(client->http);
	http_request_free(&client->next);
	free(client->url);
	free(client->database);
	free(client->problem);
	*client = (struct clickhouse){};
}

void clickhouse_fail(struct clickhouse *client, const char *format, ...)
{
	if (!client->problem)
		client->problem = FORMATTED(format);
}

static bool has_code(const char *problem, const char *code)
{
	const char *found = strstr(problem, code);

	return found && !isdigit((unsigned char)found[strlen(code)]);
}

bool clickhouse_lacks_tables(const struct clickhouse *client)
{
	return client->problem && (has_code(client->problem, UNKNOWN_TABLE) ||
				   has_code(client->problem, UNKNOWN_DATABASE) ||
				   strstr(client->problem, UNKNOWN_ON_A_SHARD));
}

bool clickhouse_denies_access(const struct clickhouse *client)
{
	return client->problem && has_code(client->problem, ACCESS_DENIED);
}

bool clickhouse_refuses_size(const struct clickhouse *client)
{
	return client->problem && starts_with(client->problem, TOO_LARGE);
}

void clickhouse_forget_problem(struct clickhouse *client)
{
	free(client->problem);
	client->problem = NULL;
}

void clickhouse_attach(struct clickhouse *client, const char *name, const u64_vec *numbers)
{
	vec_push(&client->next.attachments,
		 (struct http_attachment){ name, numbers->at, numbers->len * sizeof(uint64_t) });
}

static void describe_attachments(const struct http_request *request, name_vec *parameters)
{
	vec_each(attachment, &request->attachments) {
		vec_push(parameters, must_asprintf("%s_structure=n UInt64", attachment->name));
		vec_push(parameters, must_asprintf("%s_format=RowBinary", attachment->name));
	}
}

static struct buf run(struct clickhouse *client, const char *sql, bool in_database,
		      enum statement_kind kind)
{
	CLEANUP(http_request_free) struct http_request request = client->next;
	CLEANUP(name_vec_free) name_vec parameters = {};

	client->next = (struct http_request){};
	if (client->problem)
		return (struct buf){};
	vec_push(&parameters, must_asprintf("query=%s", sql));
	if (in_database)
		vec_push(&parameters, must_asprintf(DATABASE_KEY "%s", client->database));
	describe_attachments(&request, &parameters);
	vec_each(parameter, &parameters)
		vec_push(&request.parameters, *parameter);
	settings_add(&request.parameters, kind, client->release, client->url);
	request.must_not_repeat = kind != STATEMENT_OTHER;
	request.patience_seconds = PATIENCE_SECONDS;

	int64_t start = monotonic_now();
	struct http_reply reply = http_post(client->http, &request);

	log_debug("%zu bytes in %ld ms: %s", reply.body.len,
		  (monotonic_now() - start) / MILLISECOND, sql);
	if (reply.status == HTTP_OK)
		return reply.body;
	clickhouse_fail(client, "%s", reply.body.len ? reply.body.at : "it is not ClickHouse");
	free(reply.body.at);
	return (struct buf){};
}

/* Runs the query, and frees its text. */
static struct answer select_as(struct clickhouse *client, char *query, const char *form,
			       bool in_database)
{
	autofree char *sql = must_asprintf("%s FORMAT %s", query, form);
	struct buf bytes = run(client, sql, in_database, STATEMENT_OTHER);

	free(query);
	return (struct answer){ bytes, cursor_over(bytes.at, bytes.len), client };
}

struct answer clickhouse_select(struct clickhouse *client, const char *format, ...)
{
	return select_as(client, FORMATTED(format), "RowBinary", true);
}

struct answer clickhouse_select_columns(struct clickhouse *client, const char *format, ...)
{
	return select_as(client, FORMATTED(format), "Native", true);
}

void answer_free(struct answer *answer)
{
	if (answer->rest.failed)
		clickhouse_fail(answer->client, "an answer is not of the form that was asked for");
	free(answer->bytes.at);
}

const char *answer_text(struct answer *answer, struct buf *room)
{
	struct cursor text = answer_run(answer, 1);

	room->len = 0;
	buf_add(room, text.at, text.left);
	return room->at;
}

static uint64_t only_number(struct answer answer)
{
	uint64_t number = answer.rest.left ? answer_number(&answer) : 0;

	answer.rest.failed |= answer.rest.left > 0;
	answer_free(&answer);
	return number;
}

uint64_t clickhouse_number(struct clickhouse *client, const char *format, ...)
{
	return only_number(select_as(client, FORMATTED(format), "RowBinary", true));
}

uint64_t clickhouse_system_number(struct clickhouse *client, const char *format, ...)
{
	return only_number(select_as(client, FORMATTED(format), "RowBinary", false));
}

int64_t clickhouse_time(struct clickhouse *client)
{
	return (uint32_t)clickhouse_number(client, "SELECT toUInt64(now())") * SECOND;
}

bool clickhouse_has_table(struct clickhouse *client, const char *database, const char *table)
{
	return clickhouse_system_number(
		client, "SELECT count() FROM system.tables WHERE database = '%s' AND name = '%s'",
		database, table);
}

void clickhouse_define(struct clickhouse *client, const char *format, ...)
{
	autofree char *sql = FORMATTED(format);

	free(run(client, sql, false, STATEMENT_OTHER).at);
}

void clickhouse_insert_select(struct clickhouse *client, const char *format, ...)
{
	autofree char *sql = FORMATTED(format);

	free(run(client, sql, true, STATEMENT_INSERT).at);
}

void clickhouse_insert(struct clickhouse *client, struct block *block)
{
	autobuf struct buf plain = {}, packed = {};

	if (!block->row_count)
		return;
	block_encode(block, &plain);
	block_free(block);
	if (!gzip_pack(&plain, FASTEST_GZIP, &packed))
		clickhouse_fail(client, "a minute is too large to send");
	client->next.body = &packed;
	vec_push(&client->next.headers, "Content-Type: application/octet-stream");
	vec_push(&client->next.headers, "Content-Encoding: gzip");
	clickhouse_insert_select(client, "INSERT INTO %s FORMAT Native", block->table->name);
}

void clickhouse_insert_small(struct clickhouse *client, struct block *block)
{
	autobuf struct buf plain = {};
	autofree char *columns = block_column_names(block);
	autofree char *sql =
		must_asprintf("INSERT INTO %s (%s) FORMAT Native", block->table->name, columns);

	if (!block->row_count)
		return;
	block_encode(block, &plain);
	block_free(block);
	client->next.body = &plain;
	vec_push(&client->next.headers, "Content-Type: application/octet-stream");
	free(run(client, sql, true, STATEMENT_SMALL_INSERT).at);
}

void clickhouse_greet(struct clickhouse *client)
{
	client->release = 0;
	client->release =
		clickhouse_system_number(client, "SELECT toUInt64(splitByChar('.', version())[1])");
}

void clickhouse_check_version(struct clickhouse *client)
{
	if (clickhouse_number(client, "SELECT max(value) FROM settings WHERE name = 'schema'") >
	    SCHEMA_VERSION)
		clickhouse_fail(client, "its tables are of a later flamelog; upgrade to use them");
}
