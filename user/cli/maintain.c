/* `flamelog maintain` keeps a fleet's ClickHouse, so that its hosts need only insert. */
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/flags/clickhouse_flags.h"
#include "cli/running/following.h"
#include "ship/clickhouse/maintainer.h"

#define DEFAULT_INTERVAL (10 * SECOND)
#define MIN_INTERVAL (50 * MILLISECOND)
#define MAX_SHARES 1000

static const char *flag_share(const char *value, void *target)
{
	char *slash, *end = NULL;
	unsigned long number = strtoul(value, &slash, 10);
	unsigned long count = *slash == '/' ? strtoul(slash + 1, &end, 10) : 0;

	if (!number || number > count || count > MAX_SHARES || *end)
		return "a share such as 2/3, of at most 1000";
	*(struct share *)target = (struct share){ number - 1, count };
	return NULL;
}

int command_maintain(int argc, char **argv)
{
	struct follow_options loop = { .interval = DEFAULT_INTERVAL };
	struct clickhouse_options options = {};
	struct share share = { 0, 1 };
	const struct clickhouse_flags clickhouse = clickhouse_flags_for(&options);
	const struct flag flags[] = {
		{ "credentials", 0, "FILE", flag_text, &options.credentials_path,
		  "a file with USER:PASSWORD" },
		{ "once", 0, NULL, flag_true, &loop.once, "do what there is to do, and exit" },
		{ "interval", 0, "T", flag_duration, &loop.interval,
		  "the longest wait between looks at the inbox (default 10s)" },
		{ "share", 0, "K/N", flag_share, &share,
		  "be the Kth of N maintainers, which divide the hosts" },
		{},
	};
	const struct usage usage = {
		"maintain",
		"--clickhouse URL [FLAGS]",
		"Makes a fleet's tables, stores the minutes that shippers put in its inbox, sums "
		"them,\nand drops what is too old. Without --credentials it uses $CLICKHOUSE_USER "
		"and\n$CLICKHOUSE_PASSWORD.",
		{ { "ClickHouse", clickhouse.all }, { "Flags", flags } },
		.takes_config = true
	};

	flags_parse(&usage, argc, argv);
	if (!options.urls.len)
		usage_error(&usage, "give --clickhouse URL");
	clickhouse_flags_check(&usage, &options);
	if (loop.interval < MIN_INTERVAL || loop.interval > HOUR)
		usage_error(&usage, "--interval must be from 50ms to 1h");

	int status = follow_to_the_end(&loop, clickhouse_maintainer(&options, share, loop.once));

	vec_free(&options.urls);
	return status;
}
