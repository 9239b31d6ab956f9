#include "ship/clickhouse/servers.h"

#include "base/system/random.h"

bool servers_open(struct servers *servers, const struct clickhouse_options *options)
{
	*servers = (struct servers){ .cluster = options->cluster };
	vec_each(url, &options->urls)
		if (!clickhouse_open(vec_grow_to(&servers->all, servers->all.len),
				     (struct http_server){ *url, options->credentials_path }))
			return false;
	servers->used = servers->all.at + random_number() % servers->all.len;
	return true;
}

void servers_close(struct servers *servers)
{
	vec_each(client, &servers->all)
		clickhouse_close(client);
	vec_free(&servers->all);
	free(servers->last_problem);
}

const char *servers_take_problem(struct servers *servers)
{
	if (!servers->used->problem)
		return NULL;
	SWAP(servers->last_problem, servers->used->problem);
	clickhouse_forget_problem(servers->used);
	servers->used =
		servers->used == &vec_last(&servers->all) ? servers->all.at : servers->used + 1;
	return servers->last_problem;
}

char *servers_spreading(const struct servers *servers)
{
	return servers->cluster && clickhouse_has_table(servers->used, "system", "zookeeper")
		       ? must_asprintf(" ON CLUSTER `%s`", servers->cluster)
		       : must_strdup("");
}

void servers_define(struct servers *servers, const char *spread, const char *statement)
{
	struct clickhouse *used = servers->used;

	vec_each(client, &servers->all) {
		if (!used->problem && (client == used || !*spread))
			clickhouse_define(client, "%s", statement);
		if (client != used && client->problem) {
			clickhouse_fail(used, "%s: %s", client->url, client->problem);
			clickhouse_forget_problem(client);
		}
	}
}

void servers_drop_partition(struct servers *servers, enum fleet_table_number table,
			    uint64_t partition)
{
	autofree char *spread = servers_spreading(servers);
	autofree char *statement = must_asprintf(
		"ALTER TABLE `%s`.%s%s%s DROP PARTITION %lu", servers->used->database,
		fleet_tables[table].name, servers->cluster ? SHARD_SUFFIX : "", spread, partition);

	servers_define(servers, spread, statement);
}
