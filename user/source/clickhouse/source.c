/* Implements the calls of source/core/source.h for a fleet's ClickHouse. */
#include "base/log.h"
#include "source/clickhouse/filters.h"
#include "source/clickhouse/read.h"
#include "source/core/kind.h"
#include "store/clickhouse/uploads.h"

/* A minute arrives some time after its end, so one this recent shows that hosts still send. */
#define GROWING_TIME (5 * MINUTE)
/* This is twice the longest `ship --interval` that the manual advises. */
#define LATENESS (30 * MINUTE)

/* A process keeps its connection for as long as it asks the same server, and nothing fails. */
static struct {
	struct clickhouse client;
	const char *url; /* compared by address; NULL if there is no connection */
} connection;

static void disconnect(void)
{
	clickhouse_close(&connection.client);
	connection.url = NULL;
}

/* Returns NULL, after logging why, if the client cannot be set up. */
static struct clickhouse *client_for(const struct selection *selection)
{
	if (connection.url == selection->clickhouse.url)
		return &connection.client;
	disconnect();
	if (!clickhouse_open(&connection.client, selection->clickhouse))
		return NULL;
	connection.url = selection->clickhouse.url;
	clickhouse_greet(&connection.client);
	clickhouse_check_version(&connection.client);
	return &connection.client;
}

/* Returns 0 if every query has succeeded. Otherwise it logs the failure and disconnects. */
static int finish_queries(const struct clickhouse *client)
{
	if (!client->problem)
		return 0;
	if (clickhouse_lacks_tables(client))
		log_error("ClickHouse at %s lacks the tables of the database '%s'. `flamelog ship` "
			  "makes them. It says: %s",
			  client->url, client->database, client->problem);
	else
		log_error("ClickHouse at %s: %s", client->url, client->problem);
	disconnect();
	return SOURCE_FAILED;
}

static int read_fleet(const struct selection *selection, const struct source_reader *reader,
		      struct source_outcome *outcome)
{
	struct clickhouse *client = client_for(selection);

	if (!client)
		return SOURCE_FAILED;
	clickhouse_read(client, selection, reader, outcome);
	return finish_queries(client);
}

/*
 * Searches the last minute of some recorders for the selection's event. `recorders` holds pairs of
 * a recorder's number and the start of its last minute.
 */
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

static int find_newest(const struct selection *selection, struct metadata *newest)
{
	struct clickhouse *client = client_for(selection);

	if (!client)
		return SOURCE_FAILED;

	autofree char *time = uploads_time_condition(selection->span);
	autofree char *hosts = filters_host_condition(selection);
	struct answer answer = clickhouse_select(
		client,
		"SELECT recorder, toUInt64(max(start)) FROM parts WHERE seconds = 60 AND %s AND %s "
		"GROUP BY recorder ORDER BY max(start) DESC, max(host) DESC",
		time, hosts);

	/* One of the newest recorders nearly always has the event, so start with a few. */
	for (size_t size = 256; answer.rest.left && !newest->slice_ns; size *= 16)
		look_for_event(client, selection,
			       cursor_split(&answer.rest, MIN(size, answer.rest.left)), newest);
	answer_free(&answer);
	return finish_queries(client);
}

static int find_extent(const struct selection *selection, struct time_span near,
		       struct time_span *extent)
{
	struct clickhouse *client = client_for(selection);

	if (!client)
		return SOURCE_FAILED;

	autofree char *time = uploads_time_condition(near);
	struct answer answer =
		clickhouse_select(client,
				  "SELECT min(moment), max(moment) FROM parts "
				  "ARRAY JOIN spans AS moment WHERE seconds = 60 AND %s",
				  time);

	if (answer.rest.left) {
		extent->start = (int64_t)answer_number(&answer);
		extent->end = (int64_t)answer_number(&answer);
	}
	answer_free(&answer);
	return finish_queries(client);
}

static int check_growth(const struct selection *selection, bool *is_growing)
{
	int64_t now = clock_read(CLOCK_REALTIME);
	struct time_span recent = {};
	int error = find_extent(selection, (struct time_span){ now - GROWING_TIME, now }, &recent);

	*is_growing = !error && recent.start < recent.end;
	return error;
}

const struct source_kind clickhouse_source = { read_fleet, find_newest, check_growth, find_extent,
					       .lateness = LATENESS };
