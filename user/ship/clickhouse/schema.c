#include "ship/clickhouse/schema.h"

#include "base/clock.h"
#include "ship/clickhouse/bundles.h"

#define DEFAULT_KEEP (30 * DAY)

static char *columns_of(const struct fleet_table *table)
{
	struct buf columns = {};

	buf_add_text(&columns, table->server_column ?: "");
	for (const struct fleet_column *column = table->columns; column->name; column++)
		buf_printf(&columns, "%s%s %s", columns.len ? ", " : "", column->name,
			   column->type);
	return columns.at;
}

static char *engine_of(const struct fleet_table *table, const char *database, bool is_replicated)
{
	if (!is_replicated)
		return must_asprintf("%s(%s)", table->engine, table->version ?: "");
	return must_asprintf("Replicated%s('/clickhouse/tables/{shard}/%s/%s', '{replica}'%s%s)",
			     table->engine, database, table->name, table->version ? ", " : "",
			     table->version ?: "");
}

static void create_table(struct servers *servers, const struct fleet_table *table,
			 const char *spread, bool is_replicated)
{
	const char *database = servers->used->database, *cluster = servers->cluster;
	autofree char *columns = columns_of(table);
	autofree char *engine = engine_of(table, database, is_replicated);
	autofree char *own = must_asprintf(
		"CREATE TABLE IF NOT EXISTS `%s`.%s%s%s (%s) ENGINE = %s %s", database, table->name,
		cluster ? SHARD_SUFFIX : "", spread, columns, engine, table->keys);

	servers_define(servers, spread, own);
	if (!cluster)
		return;

	autofree char *whole = must_asprintf("CREATE TABLE IF NOT EXISTS `%s`.%s%s (%s) ENGINE = "
					     "Distributed('%s', '%s', '%s" SHARD_SUFFIX "', %s)",
					     database, table->name, spread, columns, cluster,
					     database, table->name, table->shard_key);

	servers_define(servers, spread, whole);
}

/* Returns whether the cluster has replicas. */
static bool check_cluster(const struct servers *servers)
{
	struct clickhouse *client = servers->used;
	uint64_t replicas = clickhouse_system_number(
		client,
		"SELECT toUInt64(max(replica_num)) FROM system.clusters WHERE cluster = '%s'",
		servers->cluster);

	if (!replicas)
		clickhouse_fail(client, "it knows no cluster '%s'. See its remote_servers",
				servers->cluster);
	if (replicas < 2)
		return false;
	if (!clickhouse_has_table(client, "system", "zookeeper"))
		clickhouse_fail(client,
				"the cluster '%s' has replicas, which need Keeper or ZooKeeper. It "
				"has none, or the user lacks SELECT ON system.zookeeper",
				servers->cluster);
	if (clickhouse_system_number(client,
				     "SELECT count() FROM system.tables WHERE database = '%s' AND "
				     "name = 'parts" SHARD_SUFFIX "' AND engine = 'MergeTree'",
				     client->database))
		clickhouse_fail(client,
				"the cluster '%s' has replicas, and its tables were made without. "
				"Convert them to replicated ones, or name another ?database=",
				servers->cluster);
	return true;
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

/*
 * Tables are created in order, and a query goes to every shard. So if a query of the last one
 * works, all exist everywhere.
 */
static bool lacks_tables(struct clickhouse *client, enum fleet_table_number last)
{
	clickhouse_check_version(client);
	clickhouse_number(client, "SELECT count() FROM %s", fleet_tables[last].name);
	if (!clickhouse_lacks_tables(client))
		return false;
	clickhouse_forget_problem(client);
	return true;
}

static void create_tables(struct servers *servers, enum fleet_table_number last, bool is_replicated)
{
	autofree char *spread = servers_spreading(servers);
	autofree char *database = must_asprintf("CREATE DATABASE IF NOT EXISTS `%s`%s",
						servers->used->database, spread);

	servers_define(servers, spread, database);
	for (enum fleet_table_number number = 0; number <= last; number++)
		create_table(servers, &fleet_tables[number], spread, is_replicated);
	if (lacks_tables(servers->used, last))
		clickhouse_fail(servers->used,
				"another shard lacks the tables, and the cluster has no ZooKeeper "
				"to spread them. Give --clickhouse once for each shard");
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

int64_t schema_prepare(struct servers *servers, const struct clickhouse_options *options,
		       enum fleet_table_number last)
{
	struct clickhouse *client = servers->used;
	bool is_replicated = servers->cluster && check_cluster(servers);
	int64_t keep = options->keep;

	check_layout(client, servers->cluster);
	if (lacks_tables(client, TABLE_SETTINGS))
		create_tables(servers, TABLE_SETTINGS, is_replicated);
	bundles_check_database(client, options->sends_bundles);
	settle_setting(client, "schema", -1, SCHEMA_VERSION);
	keep = SECOND * settle_setting(client, "keep_seconds", keep < 0 ? keep : keep / SECOND,
				       DEFAULT_KEEP / SECOND);
	if (last > TABLE_SETTINGS && lacks_tables(client, last))
		create_tables(servers, last, is_replicated);
	return keep;
}
