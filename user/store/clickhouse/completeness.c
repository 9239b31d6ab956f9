#include "store/clickhouse/completeness.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#define SHORTFALL "it holds "
#define FIRST_PAUSE (20 * MILLISECOND)
#define LONGEST_PAUSE SECOND

/* Each of the uploads within `coarse_span` is counted by its coarse rows. */
struct count {
	const char *table, *expression;
	const upload_vec *uploads;
	struct time_span coarse_span;
	uint64_t listed;
};

static void await(struct clickhouse *client, struct count count)
{
	autovec u64_vec copies = {};
	autofree char *condition = uploads_row_condition(count.uploads, count.coarse_span, &copies);

	for (int64_t pause = FIRST_PAUSE; copies.len; pause *= 2) {
		clickhouse_attach(client, "copies", &copies);

		uint64_t held = clickhouse_number(client, "SELECT %s FROM %s WHERE %s",
						  count.expression, count.table, condition);

		if (held != count.listed && pause > LONGEST_PAUSE)
			clickhouse_fail(client,
					SHORTFALL
					"%lu of the %lu %s that it was sent from %s on. A "
					"replica is behind, or a server has lost data",
					held, count.listed, count.table,
					time_text(count.uploads->at->key.start).text);
		if (held == count.listed || client->problem)
			return;
		nanosleep(&(struct timespec){ .tv_nsec = pause }, NULL);
	}
}

void await_samples(struct clickhouse *client, const upload_vec *uploads)
{
	struct count count = { "samples", "sum(hits)", uploads, ALL_TIME };

	vec_each(upload, uploads)
		count.listed += upload->samples;
	await(client, count);
}

void await_vitals(struct clickhouse *client, const upload_vec *uploads)
{
	autovec upload_vec minutes = {}, rollups = {};
	struct count of_minutes = { "vitals", "count()", &minutes },
		     of_rollups = { "vitals", "count()", &rollups, ALL_TIME };

	vec_each(upload, uploads) {
		bool is_minute = upload->key.length == MINUTE;

		if (upload->points)
			vec_push(is_minute ? &minutes : &rollups, *upload);
		(is_minute ? &of_minutes : &of_rollups)->listed += upload->points;
	}
	await(client, of_minutes);
	await(client, of_rollups);
}

bool forgive_shortfall(struct clickhouse *client)
{
	if (!client->problem || !starts_with(client->problem, SHORTFALL))
		return false;
	log_warning("a sum is put off at %s: %s", client->url, client->problem);
	clickhouse_forget_problem(client);
	return true;
}
