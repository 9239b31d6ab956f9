#include "ship/clickhouse/summing.h"

#include "base/clock.h"
#include "store/clickhouse/completeness.h"
#include "store/clickhouse/pools.h"

#define STACK_KEYS "outlined, comm, outline, work, leaf, stack, marked, mixed"

/* Each of these is SQL. `head` gives the first four columns. */
struct grouping {
	const char *head, *origin, *keys, *join;
};

static void sum_samples(struct clickhouse *client, const struct upload_key *key,
			const upload_vec *uploads, struct grouping grouping)
{
	autovec u64_vec copies = {}, same_copies = {};
	autofree char *stacks = uploads_row_condition(uploads, (struct time_span){}, &copies);
	autofree char *coarse = uploads_row_condition(uploads, ALL_TIME, &same_copies);

	clickhouse_attach(client, "copies", &copies);
	clickhouse_insert_select(
		client,
		"INSERT INTO samples (start, seconds, recorder, copy, time, " STACK_KEYS
		", origin, pid, hits, weight, counters) SELECT %s, toUInt64(%ld), " STACK_KEYS
		", %s, toUInt32(pid * marked), sum(hits), sum(weight), sumForEach(counters) "
		"FROM samples%s WHERE %s OR %s GROUP BY " STACK_KEYS ", pid * marked, %s",
		grouping.head, key->start, grouping.origin, grouping.join, stacks, coarse,
		grouping.keys);
}

static void sum_vitals(struct clickhouse *client, const struct upload_key *key,
		       const upload_vec *uploads, const char *head)
{
	autovec u64_vec copies = {};
	autofree char *coarse = uploads_row_condition(uploads, ALL_TIME, &copies);

	await_vitals(client, uploads);
	clickhouse_attach(client, "copies", &copies);
	clickhouse_insert_select(
		client,
		"INSERT INTO vitals (start, seconds, recorder, copy, outlined, name, subject, "
		"kind, since, until, value) SELECT %s, outlined, name, subject, kind, "
		"toUInt32(min((toInt64(start) - %ld) * 1000 + since)), "
		"toUInt32(max((toInt64(start) - %ld) * 1000 + until)), sum(value) "
		"FROM vitals WHERE %s GROUP BY recorder, outlined, name, subject, kind",
		head, key->start / SECOND, key->start / SECOND, coarse);
}

void sum_by_recorder(struct clickhouse *client, const struct upload_key *key,
		     const upload_vec *uploads)
{
	autofree char *head = must_asprintf(
		"toDateTime(%ld), toUInt32(%ld), recorder, bitXor(recorder, toUInt64(%lu))",
		key->start / SECOND, key->length / SECOND, key->copy);

	await_samples(client, uploads);
	sum_samples(client, key, uploads,
		    (struct grouping){ head, "origin", "origin, recorder", "" });
	sum_vitals(client, key, uploads, head);
}

static u64_vec list_origins(struct clickhouse *client, const upload_vec *uploads)
{
	autovec u64_vec copies = {};
	autofree char *coarse = uploads_row_condition(uploads, ALL_TIME, &copies);
	u64_vec origins = {};

	clickhouse_attach(client, "copies", &copies);

	autoanswer struct answer answer =
		clickhouse_select(client, "SELECT DISTINCT origin FROM samples WHERE %s", coarse);

	while (answer.rest.left)
		vec_push(&origins, answer_number(&answer));
	return origins;
}

/* An origin that a lagging replica lacks gets no family, and so stays by itself. */
void sum_together(struct clickhouse *client, const struct upload_key *key,
		  const upload_vec *uploads)
{
	autofree char *head =
		must_asprintf("toDateTime(%ld), toUInt32(%ld), toUInt64(%lu), toUInt64(%lu)",
			      key->start / SECOND, key->length / SECOND, key->recorder, key->copy);
	autofree char *join = must_asprintf(
		" GLOBAL ANY LEFT JOIN (SELECT id AS origin, " ORIGIN_FAMILY
		" AS family FROM origins WHERE month = %u AND id IN used) AS families USING origin",
		month_of(key->start));

	await_samples(client, uploads);

	autovec u64_vec origins = list_origins(client, uploads);

	clickhouse_attach(client, "used", &origins);
	sum_samples(client, key, uploads,
		    (struct grouping){ head, "min(origin)",
				       "if(marked OR family = 0, origin, family)", join });
}
