#include "cli/flags/clickhouse_flags.h"

#include "base/clock.h"

static const char *flag_keep(const char *value, void *target)
{
	*(int64_t *)target = 0;
	return !strcasecmp(value, "none") ||
			       (!flag_duration(value, target) && *(int64_t *)target >= DAY)
		       ? NULL
		       : "a duration of a day or more, such as 30d, or none";
}

const char *flag_plain_name(const char *value, void *target)
{
	return clickhouse_name_is_plain(value, "_-.") ? flag_text(value, target)
						      : "a name of letters, digits, _, - and .";
}

struct clickhouse_flags clickhouse_flags_for(struct clickhouse_options *options)
{
	options->keep = KEEP_AS_STORED;
	return (struct clickhouse_flags){ {
		{ "clickhouse", 0, "URL", flag_text_list, &options->urls,
		  "its HTTP port, and ?database=NAME unless it is flamelog" },
		{ "cluster", 0, "NAME", flag_plain_name, &options->cluster,
		  "spread the tables over its shards; --clickhouse may be repeated" },
		{ "keep", 0, "T", flag_keep, &options->keep,
		  "set the whole database's time to live, or none (at first 30d)" },
	} };
}

void clickhouse_flags_check(const struct usage *usage, const struct clickhouse_options *options)
{
	vec_each(url, &options->urls)
		if (clickhouse_url_problem(*url))
			usage_error(usage, "--clickhouse: %s", clickhouse_url_problem(*url));
	if (options->urls.len > 1 && !options->cluster)
		usage_error(usage, "several servers must be those of one --cluster");
}
