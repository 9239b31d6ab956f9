/* `flamelog serve` checks its flags, and starts the server with the routes of routes.c. */
#include <ctype.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/reading.h"
#include "cli/routes.h"
#include "serve/link.h"
#include "serve/server.h"

#define DEFAULT_ADDRESS "127.0.0.1:8099"
#define DEFAULT_WORKERS 4
#define MAX_WORKERS 64
#define DEFAULT_TIME (5 * MINUTE)
#define DEFAULT_MEMORY (UINT64_C(1) << 30)
#define MIN_MEMORY (UINT64_C(64) << 20)

static const char *flag_address(const char *value, void *target)
{
	return listen_address_parse(value, target)
		       ? NULL
		       : "an address, such as 8099, 127.0.0.1:8099 or [::1]:8099";
}

/* Cuts white space from the end of the text, and returns its first other character's address. */
static const char *trim(char *text)
{
	for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		text[--length] = '\0';
	return text + strspn(text, " \t\r\n");
}

static void check_access(const struct usage *usage, const struct server_options *options)
{
	const char *token = options->access.token;
	autofree char *address = listen_address_text(&options->address);

	if (!options->access.token_is_required && !listen_address_is_loopback(&options->address))
		usage_error(usage,
			    "%s can be reached from other hosts, so it needs a token. Give "
			    "--token-file, or use a tunnel such as `ssh -L`",
			    address);
	if (strlen(token) < MIN_TOKEN_LENGTH)
		usage_error(usage,
			    "the token has fewer than %d characters. Make one with `openssl rand "
			    "-hex 16`",
			    MIN_TOKEN_LENGTH);
	for (const char *at = token; *at; at++)
		if (!isascii(*at) || !isgraph(*at))
			usage_error(usage,
				    "the token must be one word of ASCII, with no byte order mark");
}

static void check_limits(const struct usage *usage, const struct query_limits *limits)
{
	if (!limits->workers || limits->workers > MAX_WORKERS)
		usage_error(usage, "--workers must be from 1 to %d", MAX_WORKERS);
	if (limits->memory < MIN_MEMORY)
		usage_error(usage, "--query-memory must be at least %luM", MIN_MEMORY >> 20);
}

/* A recorder may not have made its folder yet, so a missing one is no reason to stop. */
static void add_archive(const char *dir, name_vec *flags)
{
	if (access(dir, R_OK))
		log_warning("cannot read %s: %m", dir);
	vec_push(flags, must_asprintf("--dir=%s", dir));
}

static void add_fleet(struct http_server server, name_vec *flags)
{
	vec_push(flags, must_asprintf("--clickhouse=%s", server.url));
	if (server.credentials_path)
		vec_push(flags, must_asprintf("--credentials=%s", server.credentials_path));
}

static void free_options(struct server_options *options)
{
	vec_free(&options->access.host_names);
	vec_free(&options->source_flags);
}

int command_serve(int argc, char **argv)
{
	CLEANUP(routes_free) struct routes routes = routes_make();
	CLEANUP(free_options)
	struct server_options options = { .limits = { DEFAULT_WORKERS, DEFAULT_TIME,
						      DEFAULT_MEMORY },
					  .routes = routes.all.at,
					  .was_empty = reading_was_empty };
	CLEANUP(name_vec_free) name_vec source_flags = {};
	autovec string_vec dirs = {};
	struct http_server clickhouse = {};
	autofree char *token = NULL;
	const char *token_path = NULL;
	struct link_token link_token;
	const struct flag flags[] = {
		{ "dir", 0, "DIR", flag_text_list, &dirs,
		  "an archive, one of its files, or a bundle; may be repeated" },
		{ "clickhouse", 0, "URL", flag_text, &clickhouse.url,
		  "a fleet's server, in place of --dir" },
		{ "credentials", 0, "FILE", flag_text, &clickhouse.credentials_path,
		  "its USER:PASSWORD (default: $CLICKHOUSE_USER, $CLICKHOUSE_PASSWORD)" },
		{ "listen", 0, "ADDRESS", flag_address, &options.address,
		  "where to listen (default " DEFAULT_ADDRESS ")" },
		{ "token-file", 0, "FILE", flag_text, &token_path,
		  "let in those who give the token in this file, and nobody else" },
		{ "allow-host", 0, "NAME", flag_text_list, &options.access.host_names,
		  "another name that clients use for this host; may be repeated" },
		{ "workers", 0, "N", flag_count, &options.limits.workers,
		  "queries that run at once (default 4)" },
		{ "timeout", 0, "T", flag_duration, &options.limits.time,
		  "the longest that a query may wait and run (default 5m)" },
		{ "query-memory", 0, "SIZE", flag_size, &options.limits.memory,
		  "the most memory for one query (default 1G)" },
		{},
	};
	struct usage usage = { "serve",
			       "[FLAGS]",
			       "Serves a web page for moving through an archive's time, a JSON "
			       "API, and /metrics.\n"
			       "It answers the users who can read the archive, and whoever has the "
			       "link that it prints.",
			       { { "Flags", flags } } };

	flag_address(DEFAULT_ADDRESS, &options.address);
	flags_parse(&usage, argc, argv);
	if (token_path && !(token = read_text("%s", token_path))) {
		log_error("cannot read %s: %m", token_path);
		return EXIT_FAILURE;
	}
	if (link_token_make(&link_token))
		return EXIT_FAILURE;
	options.access.token = token ? trim(token) : link_token.text;
	options.access.token_is_required = token;
	check_access(&usage, &options);
	check_limits(&usage, &options.limits);
	source_flags_check(&dirs, clickhouse, &usage);
	if (clickhouse.url && !http_init())
		return EXIT_FAILURE;
	if (clickhouse.url)
		add_fleet(clickhouse, &source_flags);
	else if (!dirs.len)
		vec_push(&dirs, default_archive_to_read());
	vec_each(dir, &dirs)
		add_archive(*dir, &source_flags);
	options.access.archives = dirs;
	vec_each(flag, &source_flags)
		vec_push(&options.source_flags, *flag);
	return server_run(&options) ? EXIT_FAILURE : EXIT_SUCCESS;
}
