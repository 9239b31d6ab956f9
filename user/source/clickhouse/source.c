/* A fleet's ClickHouse as a source. */
#include "base/log.h"
#include "source/clickhouse/filters.h"
#include "source/clickhouse/read.h"
#include "source/core/source_kinds.h"
#include "store/clickhouse/uploads.h"

/* A minute is sent some time after its end. */
#define GROWING_TIME (5 * MINUTE)
/* Twice the longest `ship --interval` that the manual advises. */
#define LATENESS (30 * MINUTE)

static void exit_on_failure(struct clickhouse *client)
{
	if (clickhouse_lacks_tables(client))
		log_error("ClickHouse at %s lacks the tables of the database '%s'. `flamelog ship` "
			  "makes them. It says: %s",
			  client->url, client->database, client->problem);
	else if (client->problem)
		log_error("ClickHouse at %s: %s", client->url, client->problem);
	if (client->problem)
		exit(EXIT_FAILURE);
}

/* A process keeps its connection, as long as it asks the same server. */
static struct clickhouse *client_for(const struct selection *selection)
{
	static struct clickhouse client;
	static struct http_server connected;

	if (connected.url == selection->clickhouse.url)
		return &client;
	connected = selection->clickhouse;
	clickhouse_close(&client);
	if (!clickhouse_open(&client, connected))
		exit(EXIT_FAILURE);
	clickhouse_check_version(&client);
	return &client;
}

static void read_fleet(const struct selection *selection, const struct source_reader *reader,
		       struct source_outcome *outcome)
{
	struct clickhouse *client = client_for(selection);

	clickhouse_read(client, selection, reader, outcome);
	exit_on_failure(client);
}

/* Looks at the last minutes of those recorders, each of which is a number and a time. */
static void look_for_event(struct clickhouse *client, const struct selection *selection,
			   struct cursor recorders, struct metadata *newest)
{
	autovec u64_vec numbers = {}, minutes = {};
	CLEANUP(upload_list_free) struct upload_list list = {};
	autofree char *time = uploads_time_condition(selection->span);
	autofree char *condition =
		must_asprintf("seconds = 60 AND %s AND recorder IN recorders AND "
			      "recorder + toUInt64(start) IN minutes",
			      time);

	while (recorders.left) {
		vec_push(&numbers, cursor_uint(&recorders, sizeof(uint64_t)));
		vec_push(&minutes, vec_last(&numbers) + cursor_uint(&recorders, sizeof(uint64_t)));
	}
	clickhouse_attach(client, "recorders", &numbers);
	clickhouse_attach(client, "minutes", &minutes);
	uploads_list(client, condition, &list);
	for (size_t i = list.uploads.len; i-- && !newest->slice_ns;) {
		CLEANUP(metadata_free) struct metadata metadata;

		upload_read_metadata(client, &list.uploads.at[i], &metadata);
		if (selection_has_file(selection, &metadata) &&
		    selection_means_event(selection, &metadata))
			metadata_merge(newest, &metadata);
	}
}

static void find_newest(const struct selection *selection, struct metadata *newest)
{
	struct clickhouse *client = client_for(selection);
	autofree char *time = uploads_time_condition(selection->span);
	autofree char *hosts = filters_host_condition(selection);
	struct answer answer = clickhouse_select(
		client,
		"SELECT recorder, toUInt64(max(start)) FROM parts WHERE seconds = 60 AND %s AND %s "
		"GROUP BY recorder ORDER BY max(start) DESC, max(host) DESC",
		time, hosts);

	/* The first few nearly always have it. */
	for (size_t size = 256; answer.rest.left && !newest->slice_ns; size *= 16)
		look_for_event(client, selection,
			       cursor_split(&answer.rest, MIN(size, answer.rest.left)), newest);
	answer_free(&answer);
	exit_on_failure(client);
}

static struct time_span find_extent(const struct selection *selection, struct time_span near)
{
	struct clickhouse *client = client_for(selection);
	autofree char *time = uploads_time_condition(near);
	struct answer answer =
		clickhouse_select(client,
				  "SELECT min(moment), max(moment) FROM parts "
				  "ARRAY JOIN spans AS moment WHERE seconds = 60 AND %s",
				  time);
	struct time_span extent = {};

	if (answer.rest.left) {
		extent.start = (int64_t)answer_number(&answer);
		extent.end = (int64_t)answer_number(&answer);
	}
	answer_free(&answer);
	exit_on_failure(client);
	return extent.start < extent.end ? extent : (struct time_span){ INT64_MAX, 0 };
}

static bool is_growing(const struct selection *selection)
{
	int64_t now = clock_read(CLOCK_REALTIME);

	return find_extent(selection, (struct time_span){ now - GROWING_TIME, now }).end;
}

const struct source_kind clickhouse_source = { read_fleet, find_newest, is_growing, find_extent,
					       LATENESS };
