#include "store/clickhouse/settings.h"

#define INSERTS (STATEMENT_INSERT | STATEMENT_SMALL_INSERT)
#define ALL (STATEMENT_OTHER | INSERTS)
/* A server refuses a setting that it does not know. From this release on it knows them all. */
#define CURRENT 23

static const struct setting {
	const char *text;
	unsigned kinds, since;
	bool may_be_changed;
} settings[] = {
	/* Without these two, an error in the middle of an answer would follow the status 200. */
	{ "wait_end_of_query=1", ALL },
	{ "buffer_size=67108864", ALL },
	{ "skip_unavailable_shards=0", ALL },
	/* The queries for one answer go to the same replicas, and to none that is far behind. */
	{ "load_balancing=in_order", ALL, .may_be_changed = true },
	{ "max_replica_delay_for_distributed_queries=60", ALL, .may_be_changed = true },
	{ "fallback_to_stale_replicas_for_distributed_queries=0", ALL },
	/* In ClickHouse Cloud, this makes a server see what the others have written. */
	{ "select_sequential_consistency=1", ALL, CURRENT, .may_be_changed = true },
	{ "insert_distributed_sync=1", INSERTS },
	{ "insert_quorum=auto", INSERTS, CURRENT, .may_be_changed = true },
	/* Otherwise each shard runs a rollup's query by itself, without its attached sets. */
	{ "parallel_distributed_insert_select=0", INSERTS, CURRENT },
	{ "async_insert=0", STATEMENT_INSERT, CURRENT, .may_be_changed = true },
	{ "async_insert=1", STATEMENT_SMALL_INSERT, CURRENT, .may_be_changed = true },
	{ "wait_for_async_insert=1", INSERTS, CURRENT },
};

static bool is_in_url(const struct setting *setting, const char *url)
{
	size_t length = strcspn(setting->text, "=") + 1;

	for (const char *at = strchr(url, '?'); at; at = strchr(at + 1, '&'))
		if (!strncmp(at + 1, setting->text, length))
			return true;
	return false;
}

void settings_add(string_vec *parameters, enum statement_kind kind, unsigned release,
		  const char *url)
{
	for (const struct setting *setting = settings; setting < settings + ARRAY_SIZE(settings);
	     setting++)
		if ((setting->kinds & kind) && release >= setting->since &&
		    !(setting->may_be_changed && is_in_url(setting, url)))
			vec_push(parameters, setting->text);
}
