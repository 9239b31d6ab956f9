#include "ship/clickhouse/bundles.h"

#include "base/clock.h"
#include "store/clickhouse/uploads.h"

#define SETTING "holds_bundles"

void bundles_check_database(struct clickhouse *client, bool sends_bundles)
{
	bool holds_bundles = clickhouse_number(
		client, "SELECT count() FROM settings WHERE name = '" SETTING "'");
	struct block block;

	if (holds_bundles && !sends_bundles)
		clickhouse_fail(client,
				"the database '%s' holds bundles, whose minutes may be parts of a "
				"host's own. Name another ?database=",
				client->database);
	if (holds_bundles || !sends_bundles)
		return;
	if (clickhouse_number(client, "SELECT count() FROM (SELECT id FROM parts LIMIT 1)"))
		clickhouse_fail(client,
				"the database '%s' holds hosts' own minutes, and a bundle's may be "
				"parts of those. Name another ?database=",
				client->database);
	block_init(&block, TABLE_SETTINGS);
	block_add_text(&block, SETTING);
	block_add(&block, 1, true);
	clickhouse_insert(client, &block);
}

static void add_listed(struct clickhouse *client, struct time_span span, struct claims *claims)
{
	CLEANUP(upload_list_free) struct upload_list list = {};
	autofree char *time = uploads_time_condition(span);
	autofree char *condition = must_asprintf("seconds = 60 AND %s", time);

	uploads_list(client, condition, &list);
	vec_each(upload, &list.uploads) {
		struct metadata metadata;

		upload_read_metadata(client, upload, &metadata);
		claims_add_fixed(claims, "the database", metadata);
	}
}

void bundles_settle(struct clickhouse *client, const struct archive_file *files, size_t count,
		    struct claims *claims)
{
	struct time_span span = { INT64_MAX, 0 };

	for (size_t i = 0; i < count; i++)
		claims_add_file(claims, &files[i]);
	vec_each(claim, &claims->all)
		span = span_around(span, (struct time_span){ claim->metadata.minute,
							     claim->metadata.minute + MINUTE });
	if (claims->all.len)
		add_listed(client, span, claims);

	autofree char *conflict = claims_settle(claims);

	if (conflict)
		clickhouse_fail(client, "%s. Name another ?database=", conflict);
}
