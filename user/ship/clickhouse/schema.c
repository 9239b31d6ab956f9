#include "ship/clickhouse/schema.h"

#include "base/log.h"
#include "ship/clickhouse/bundles.h"
#include "store/archive/expiry.h"

#define DEFAULT_KEEP (30 * DAY)
#define SHARD_SUFFIX "_shard"

/* Returns " ON CLUSTER name" if ZooKeeper or Keeper can distribute statements, and else "". */
static char *spreading(const struct servers *servers)
{
	return servers->cluster &&
			       clickhouse_system_number(
				       servers->used, "SELECT count() FROM system.tables WHERE "
						      "database = 'system' AND name = 'zookeeper'")
		       ? must_asprintf(" ON CLUSTER `%s`", servers->cluster)
		       : must_strdup("");
}

static void create_tables(struct clickhouse *client, const char *cluster, const char *spread)
{
	const char *database = client->database, *suffix = cluster ? SHARD_SUFFIX : "";

	clickhouse_define(client, "CREATE DATABASE IF NOT EXISTS `%s`%s", database, spread);
	for (const struct fleet_table *table = fleet_tables; table < fleet_tables + TABLE_COUNT;
	     table++) {
		autobuf struct buf columns = {};

		for (const struct fleet_column *column = table->columns; column->name; column++)
			buf_printf(&columns, "%s%s %s", columns.len ? ", " : "", column->name,
				   column->type);
		clickhouse_define(client, "CREATE TABLE IF NOT EXISTS `%s`.%s%s%s (%s) ENGINE = %s",
				  database, table->name, suffix, spread, columns.at, table->engine);
		if (cluster)
			clickhouse_define(client,
					  "CREATE TABLE IF NOT EXISTS `%s`.%s%s (%s) ENGINE = "
					  "Distributed('%s', '%s', '%s" SHARD_SUFFIX "', %s)",
					  database, table->name, spread, columns.at, cluster,
					  database, table->name, table->shard_key);
	}
}

static void check_cluster(struct clickhouse *client, const char *cluster)
{
	uint64_t replicas = clickhouse_system_number(
		client,
		"SELECT toUInt64(max(replica_num)) FROM system.clusters WHERE cluster = '%s'",
		cluster);

	if (!replicas)
		clickhouse_fail(client, "it knows no cluster '%s'. See its remote_servers",
				cluster);
	if (replicas > 1)
		clickhouse_fail(
			client,
			"the cluster '%s' has replicas, and one that lags would give a part "
			"of an answer. Name a cluster with one server for each shard",
			cluster);
}

static void check_layout(struct clickhouse *client, const char *cluster)
{
	uint64_t layout =
		clickhouse_system_number(client,
					 "SELECT toUInt64(1 + (engine = 'Distributed')) FROM "
					 "system.tables WHERE database = '%s' AND name = 'parts'",
					 client->database);

	if (layout == 1 && cluster)
		clickhouse_fail(client,
				"its tables are of one server. Leave out --cluster, or name "
				"another ?database=");
	if (layout == 2 && !cluster)
		clickhouse_fail(client, "its tables are of a cluster. Name that with --cluster");
}

static void pass_problem(struct clickhouse *from, struct clickhouse *to)
{
	if (from != to && from->problem) {
		clickhouse_fail(to, "%s: %s", from->url, from->problem);
		clickhouse_forget_problem(from);
	}
}

/*
 * The table `settings` is created last, and a query of it goes to every shard. So if that query
 * works, all tables exist everywhere.
 */
static void create_if_missing(struct servers *servers)
{
	struct clickhouse *used = servers->used;

	clickhouse_check_version(used);
	if (!clickhouse_lacks_tables(used))
		return;
	clickhouse_forget_problem(used);

	autofree char *spread = spreading(servers);

	vec_each(client, &servers->all) {
		if (!used->problem && (client == used || (servers->cluster && !*spread)))
			create_tables(client, servers->cluster, spread);
		pass_problem(client, used);
	}
	clickhouse_check_version(used);
	if (!clickhouse_lacks_tables(used))
		return;
	clickhouse_forget_problem(used);
	clickhouse_fail(used, "another shard lacks the tables, and the cluster has no ZooKeeper to "
			      "spread them. Give --clickhouse once for each shard");
}

/*
 * Stores a setting, and returns the value that is now in force. If `wanted` is negative, a stored
 * value is kept, and a missing one becomes `usual`.
 */
static int64_t settle_setting(struct clickhouse *client, const char *name, int64_t wanted,
			      int64_t usual)
{
	autoanswer struct answer answer =
		clickhouse_select(client,
				  "SELECT revision, value FROM settings WHERE name = '%s' ORDER BY "
				  "revision DESC LIMIT 1",
				  name);
	bool is_stored = answer.rest.left;
	uint64_t revision = is_stored ? answer_number(&answer) : 0;
	int64_t stored = is_stored ? (int64_t)answer_number(&answer) : usual;
	struct block block;

	if (is_stored && (wanted < 0 || wanted == stored))
		return stored;
	block_init(&block, TABLE_SETTINGS);
	block_add_text(&block, name);
	/*
	 * A chosen value gets a higher revision, to win over a default stored at the same moment.
	 */
	block_add(&block, revision + 1 + (wanted >= 0), wanted < 0 ? usual : wanted);
	clickhouse_insert(client, &block);
	return wanted < 0 ? usual : wanted;
}

int64_t schema_prepare(struct servers *servers, int64_t keep, bool for_bundles)
{
	if (servers->cluster)
		check_cluster(servers->used, servers->cluster);
	check_layout(servers->used, servers->cluster);
	create_if_missing(servers);
	bundles_check_database(servers->used, for_bundles);
	settle_setting(servers->used, "schema", -1, SCHEMA_VERSION);
	return SECOND * settle_setting(servers->used, "keep_seconds",
				       keep < 0 ? keep : keep / SECOND, DEFAULT_KEEP / SECOND);
}

static void drop_partition(struct servers *servers, const char *table, uint64_t partition,
			   const char *spread)
{
	vec_each(client, &servers->all) {
		if (client == servers->used || !*spread)
			clickhouse_define(client, "ALTER TABLE `%s`.%s%s%s DROP PARTITION %lu",
					  client->database, table,
					  servers->cluster ? SHARD_SUFFIX : "", spread, partition);
		pass_problem(client, servers->used);
	}
}

static void expire_table(struct servers *servers, enum fleet_table_number number, int64_t oldest,
			 const char *spread)
{
	const char *table = fleet_tables[number].name;
	autoanswer struct answer answer =
		number < TABLE_STACKS
			? clickhouse_select(servers->used,
					    "SELECT DISTINCT intDiv(toUInt64(start), 86400) FROM "
					    "%s WHERE start < toDateTime(%ld)",
					    table, (oldest - oldest % DAY) / SECOND)
			: clickhouse_select(
				  servers->used,
				  "SELECT DISTINCT toUInt64(month) FROM %s WHERE month < %u", table,
				  month_of(oldest));

	while (answer.rest.left) {
		uint64_t partition = answer_number(&answer);

		drop_partition(servers, table, partition, spread);
		if (number == TABLE_PARTS && !servers->used->problem)
			log_info("dropped the day %s at %s, since it is older than --keep",
				 utc_text((uint16_t)partition * DAY, "%F").text,
				 servers->used->url);
	}
}

/*
 * Returns the time before which days are dropped. Reading the time of every upload is slow, so that
 * is done only if the clock alone would drop a day.
 */
static int64_t find_expiry_limit(struct clickhouse *client, int64_t now, int64_t keep)
{
	int64_t by_clock = (now - keep) / DAY * DAY;

	if (!clickhouse_number(client, "SELECT count() FROM parts WHERE start < toDateTime(%ld)",
			       by_clock / SECOND))
		return by_clock;

	autovec time_span_vec written = {};
	autoanswer struct answer answer = clickhouse_select(
		client,
		"SELECT toUInt64(min(start)), toUInt64(max(start)) FROM parts WHERE seconds = "
		"60 GROUP BY intDiv(toUInt32(start), 3600)");

	while (answer.rest.left) {
		int64_t first = (uint32_t)answer_number(&answer) * SECOND;

		vec_push(&written,
			 (struct time_span){ first,
					     (uint32_t)answer_number(&answer) * SECOND + MINUTE });
	}

	int64_t limit = expiry_limit(&written, now, keep);
	bool doubts = false;

	vec_each(span, &written)
		doubts |= span->start >= limit / DAY * DAY && span->start < by_clock - DAY;
	if (doubts)
		log_warning(
			"by the clock, some days at %s are older than --keep. They stay until more "
			"is sent, since the gap after them may come from a wrong clock",
			client->url);
	return MAX(limit, 0);
}

int64_t schema_expire(struct servers *servers, int64_t keep)
{
	struct clickhouse *used = servers->used;
	int64_t server_now = (int64_t)clickhouse_number(used, "SELECT toUInt64(now())") * SECOND;
	int64_t own_now = clock_read(CLOCK_REALTIME), now = MIN(server_now, own_now);
	autofree char *spread = spreading(servers);

	if (!keep || now < keep || used->problem)
		return 0;

	int64_t oldest = find_expiry_limit(used, now, keep);

	/* The listing goes first, so that no upload is still listed when its rows and names go. */
	for (enum fleet_table_number number = 0; number < TABLE_SETTINGS; number++)
		expire_table(servers, number, oldest, spread);
	if (used->problem)
		log_warning("old days cannot be dropped at %s: %s", used->url, used->problem);
	clickhouse_forget_problem(used);
	return keep + own_now - now;
}
