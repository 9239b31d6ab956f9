/* `flamelog ship` sends an archive to ClickHouse, Pyroscope or an OpenTelemetry server. */
#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/flags/clickhouse_flags.h"
#include "cli/running/following.h"
#include "ship/clickhouse/destination.h"
#include "ship/otlp/destination.h"
#include "ship/pyroscope/destination.h"
#include "store/archive/claims.h"

#define DEFAULT_INTERVAL (30 * SECOND)
#define MIN_INTERVAL (50 * MILLISECOND)
#define MAX_INTERVAL (30 * MINUTE)

struct ship_flags {
	struct follow_options follow;
	const char *state_folder;
	struct clickhouse_options clickhouse;
	const char *pyroscope_url, *otlp_url;
	struct sender_options sender; /* for either of those */
};

static void free_flags(struct ship_flags *flags)
{
	vec_free(&flags->follow.dirs);
	vec_free(&flags->clickhouse.urls);
}

static void check_flags(const struct usage *usage, const struct ship_flags *flags)
{
	const struct clickhouse_options *clickhouse = &flags->clickhouse;
	const char *other = flags->pyroscope_url ?: flags->otlp_url;

	if (!clickhouse->urls.len == !other || (flags->pyroscope_url && flags->otlp_url))
		usage_error(usage, "give either --clickhouse URL or --pyroscope URL or --otlp URL");
	clickhouse_flags_check(usage, clickhouse);
	if (other && http_url_problem(other))
		usage_error(usage, "--%s: %s", flags->otlp_url ? "otlp" : "pyroscope",
			    http_url_problem(other));
	if (other && (clickhouse->cluster || clickhouse->keep != KEEP_AS_STORED))
		usage_error(usage, "--cluster and --keep go with --clickhouse");
	if (!other && (flags->sender.tenant || flags->sender.headers_path))
		usage_error(usage, "--tenant and --headers go with --pyroscope or --otlp");
	if (flags->follow.interval < MIN_INTERVAL || flags->follow.interval > MAX_INTERVAL)
		usage_error(usage, "--interval must be from 50ms to 30m");
}

static void find_bundles(const struct usage *usage, struct ship_flags *flags)
{
	size_t bundles = 0;

	vec_each(dir, &flags->follow.dirs)
		bundles += file_is_bundle(*dir);
	if (bundles && bundles < flags->follow.dirs.len)
		usage_error(usage,
			    "a bundle's minutes may be parts of an archive's. Ship bundles by "
			    "themselves, to another ?database=");
	if (bundles && !flags->clickhouse.urls.len)
		usage_error(usage,
			    "a bundle's minutes may be parts of those that the server has, and it "
			    "cannot say which it has. Ship the archive");
	flags->follow.are_bundles = flags->clickhouse.sends_bundles = bundles;
}

static char *default_state_folder(void)
{
	if (getenv("STATE_DIRECTORY"))
		return must_strdup(getenv("STATE_DIRECTORY"));
	return getenv("XDG_STATE_HOME")
		       ? must_asprintf("%s/flamelog", getenv("XDG_STATE_HOME"))
		       : must_asprintf("%s/.local/state/flamelog", getenv("HOME") ?: "");
}

static struct destination *open_destination(struct ship_flags *flags)
{
	if (flags->clickhouse.urls.len)
		return clickhouse_destination(&flags->clickhouse, flags->state_folder);
	flags->sender.server = (struct http_server){ flags->otlp_url ?: flags->pyroscope_url,
						     flags->clickhouse.credentials_path };
	flags->sender.state_folder = flags->state_folder;
	return flags->otlp_url ? otlp_destination(&flags->sender)
			       : pyroscope_destination(&flags->sender);
}

int command_ship(int argc, char **argv)
{
	CLEANUP(free_flags)
	struct ship_flags given = { .follow.interval = DEFAULT_INTERVAL };
	const struct flag flags[] = {
		{ "dir", 0, "DIR", flag_text_list, &given.follow.dirs,
		  "an archive, one of its files, or a bundle; may be repeated" },
		{ "once", 0, NULL, flag_true, &given.follow.once, "send what is there, and exit" },
		{ "interval", 0, "T", flag_duration, &given.follow.interval,
		  "the longest wait between looks at the archive (default 30s)" },
		{ "credentials", 0, "FILE", flag_text, &given.clickhouse.credentials_path,
		  "a file with USER:PASSWORD" },
		{ "state", 0, "DIR", flag_text, &given.state_folder,
		  "where to note what was sent (default ~/.local/state/flamelog)" },
		{},
	};
	const struct clickhouse_flags clickhouse = clickhouse_flags_for(&given.clickhouse);
	const struct flag others[] = {
		{ "otlp", 0, "URL", flag_text, &given.otlp_url,
		  "an OTLP/HTTP server, such as a Collector's port 4318" },
		{ "pyroscope", 0, "URL", flag_text, &given.pyroscope_url, "a Pyroscope server" },
		{ "headers", 0, "FILE", flag_text, &given.sender.headers_path,
		  "a file with a NAME: VALUE on each line, to send with each request" },
		{ "tenant", 0, "ID", flag_plain_name, &given.sender.tenant,
		  "sent as X-Scope-OrgID" },
		{},
	};
	const struct usage usage = {
		"ship",
		"--clickhouse URL | --otlp URL | --pyroscope URL [FLAGS]",
		"Follows an archive, and sends each finished minute to a fleet's server. Without\n"
		"--credentials it uses $CLICKHOUSE_USER and $CLICKHOUSE_PASSWORD, or "
		"$PYROSCOPE_USER and\n"
		"$PYROSCOPE_PASSWORD. With --otlp it reads $OTEL_EXPORTER_OTLP_HEADERS and its "
		"like.",
		{ { "Flags", flags },
		  { "ClickHouse", clickhouse.all },
		  { "OpenTelemetry and Pyroscope", others } },
		.takes_config = true
	};
	autofree char *state_folder = default_state_folder();

	flags_parse(&usage, argc, argv);
	check_flags(&usage, &given);
	given.state_folder = given.state_folder ?: state_folder;
	if (!given.follow.dirs.len)
		vec_push(&given.follow.dirs, default_archive_to_read());
	find_bundles(&usage, &given);

	struct destination *destination = open_destination(&given);

	return follow_to_the_end(&given.follow, destination);
}
