#include "ship/clickhouse/old_days.h"

#include "base/log.h"
#include "base/text.h"
#include "store/archive/expiry.h"

static void expire_table(struct servers *servers, enum fleet_table_number number, int64_t oldest)
{
	const char *table = fleet_tables[number].name;
	autoanswer struct answer answer =
		streq(fleet_tables[number].columns->name, "start")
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

		servers_drop_partition(servers, number, partition);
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

int64_t old_days_drop(struct servers *servers, int64_t keep)
{
	struct clickhouse *used = servers->used;
	int64_t server_now = clickhouse_time(used);
	int64_t own_now = clock_read(CLOCK_REALTIME), now = MIN(server_now, own_now);

	if (!keep || now < keep || used->problem)
		return 0;

	int64_t oldest = find_expiry_limit(used, now, keep);

	/* The listings go first, so that nothing is still listed when its rows and names go. */
	if (clickhouse_has_table(used, used->database, "pools"))
		expire_table(servers, TABLE_POOLS, oldest);
	for (enum fleet_table_number number = 0; number < TABLE_SETTINGS; number++)
		expire_table(servers, number, oldest);
	if (used->problem)
		log_warning("old days cannot be dropped at %s: %s", used->url, used->problem);
	clickhouse_forget_problem(used);
	return keep + own_now - now;
}
