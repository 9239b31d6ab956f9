#include "serve/server.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/log.h"
#include "base/text.h"
#include "serve/responses.h"

#define MAX_CONNECTIONS 256
#define MAX_URL_BYTES 8192
#define MAX_REQUEST_BYTES 32768
#define IDLE_SECONDS 30
#define BEARER "Bearer "

struct server {
	const struct server_options *options;
	struct queries queries;
};

struct request {
	size_t url_length;
	bool was_let_in;
	struct query *query;
};

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name) ?: "";
}

/* A browser asks its user for a password, and a program sends a bearer token. */
static bool has_token(const struct access *access, struct MHD_Connection *connection)
{
	const char *given = header(connection, "Authorization");
	char *password = NULL;

	if (!strncasecmp(given, BEARER, strlen(BEARER)))
		return access_has_token(access, given + strlen(BEARER));
	MHD_free(MHD_basic_auth_get_username_password(connection, &password));

	bool is_right = access_has_token(access, password ?: "");

	MHD_free(password);
	return is_right;
}

/* Another site's page could not read an answer, but could keep the host busy. Links are fine. */
static bool is_from_another_site(struct MHD_Connection *connection)
{
	return ends_with(header(connection, "Sec-Fetch-Site"), "-site") &&
	       !streq(header(connection, "Sec-Fetch-Dest"), "document");
}

static enum MHD_Result let_in(const struct access *access, struct MHD_Connection *connection,
			      const char *method, struct request *request)
{
	const char *host = header(connection, "Host");

	if (request->url_length > MAX_URL_BYTES)
		return respond_with_error(connection, MHD_HTTP_URI_TOO_LONG,
					  "the address is longer than %d bytes", MAX_URL_BYTES);
	if (!access_allows_host(access, host))
		return respond_with_error(connection, MHD_HTTP_MISDIRECTED_REQUEST,
					  "this server is not known as '%s'. If it should be, "
					  "start it with --allow-host",
					  host);
	if (is_from_another_site(connection))
		return respond_with_error(connection, MHD_HTTP_FORBIDDEN,
					  "requests from other sites' pages are refused");
	if (access->token && !has_token(access, connection))
		return respond_with_error(connection, MHD_HTTP_UNAUTHORIZED,
					  "give the server's token, as a bearer token or as the "
					  "password of any user");
	if (!streq(method, MHD_HTTP_METHOD_GET) && !streq(method, MHD_HTTP_METHOD_HEAD))
		return respond_with_error(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
					  "only GET and HEAD are served");
	request->was_let_in = true;
	return MHD_YES;
}

struct argument_reader {
	const struct route *route;
	name_vec arguments;
	char *problem;
};

static enum MHD_Result read_parameter(void *context, enum MHD_ValueKind kind, const char *key,
				      size_t key_size, const char *value, size_t value_size)
{
	struct argument_reader *reader = context;

	if (strlen(key) != key_size || strlen(value ?: "") != value_size)
		reader->problem = must_strdup("a parameter has a NUL in it");
	else if (*key)
		reader->problem =
			route_add_argument(reader->route, key, value ?: "", &reader->arguments);
	return reader->problem ? MHD_NO : MHD_YES;
}

static enum MHD_Result start_query(struct server *server, struct MHD_Connection *connection,
				   const struct route *route, struct request *request)
{
	struct argument_reader reader = { route, route_start_arguments(route) };
	int client =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	vec_each(flag, &server->options->source_flags)
		vec_push(&reader.arguments, must_strdup(*flag));
	MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reader);

	autofree char *problem = reader.problem;
	CLEANUP(name_vec_free) name_vec arguments = reader.arguments;

	if (problem)
		return respond_with_error(connection, MHD_HTTP_BAD_REQUEST, "%s", problem);
	request->query = queries_add(&server->queries, route, &arguments, client, connection);
	if (!request->query)
		return respond_with_error(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "%d queries are waiting already. Try again later",
					  MAX_WAITING_QUERIES);
	MHD_suspend_connection(connection);
	return MHD_YES;
}

/* Called when the headers have come, when the request has ended, and when its query has. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **state)
{
	struct server *server = context;
	struct request *request = *state;
	const struct page_file *file = page_find(path);

	if (!request->was_let_in)
		return let_in(&server->options->access, connection, method, request);
	if (*body_size)
		return MHD_NO;
	if (request->query)
		return respond_with_query(connection, request->query);
	if (file)
		return respond_with_file(connection, file);
	for (const struct route *route = server->options->routes; route->path; route++)
		if (streq(path, route->path))
			return start_query(server, connection, route, request);
	return respond_with_error(connection, MHD_HTTP_NOT_FOUND, "there is nothing at %s%s", path,
				  page_is_built ? ""
						: ". This flamelog was built without its page");
}

static void *begin_request(void *context, const char *url, struct MHD_Connection *connection)
{
	struct request *request = must_calloc(1, sizeof(*request));

	request->url_length = strlen(url ?: "");
	return request;
}

static void end_request(void *context, struct MHD_Connection *connection, void **state,
			enum MHD_RequestTerminationCode why)
{
	struct server *server = context;
	autofree struct request *request = *state;

	if (request && request->query)
		queries_remove(&server->queries, request->query);
	*state = NULL;
}

static void resume(struct query *query)
{
	MHD_resume_connection(query->context);
}

/* `address` gets the port that the kernel chose for 0. */
static int listen_at(struct listen_address *address)
{
	autoclose int listener =
		socket(address->socket.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	autofree char *text = listen_address_text(address);
	struct sockaddr *name = (void *)&address->socket;

	if (listener < 0 ||
	    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(listener, name, address->size) || listen(listener, MAX_CONNECTIONS) ||
	    getsockname(listener, name, &address->size))
		return fail(errno, "cannot listen on %s: %m. Choose another address with --listen",
			    text);
	return take_fd(&listener);
}

static void serve_until_signal(struct server *server, struct MHD_Daemon *daemon, int signals)
{
	int events = MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	autovec pollfd_vec watched = {};

	do {
		MHD_UNSIGNED_LONG_LONG idle_ms = INT_MAX;

		MHD_run(daemon);
		/* A connection that was resumed shows no event until the daemon has run again. */
		while (queries_advance(&server->queries))
			MHD_run(daemon);
		watched.len = 0;
		vec_push(&watched, (struct pollfd){ signals, POLLIN });
		vec_push(&watched, (struct pollfd){ events, POLLIN });
		MHD_get_timeout(daemon, &idle_ms);

		int64_t left = queries_watch(&server->queries, &watched) - monotonic_now();

		poll(watched.at, watched.len,
		     (int)MIN(MAX(left / MILLISECOND + 1, 0), (int64_t)MIN(idle_ms, INT_MAX)));
	} while (!watched.at->revents);
}

static int take_signals(void)
{
	sigset_t taken;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&taken);
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGTERM);
	sigprocmask(SIG_BLOCK, &taken, NULL);
	return signalfd(-1, &taken, SFD_CLOEXEC);
}

int server_run(const struct server_options *options)
{
	struct server server = { options, { options->limits, resume, options->was_empty } };
	struct listen_address address = options->address;
	autoclose int signals = take_signals();
	int listener = listen_at(&address);

	if (listener < 0)
		return listener;

	struct MHD_Daemon *daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, &server,
		MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_URI_LOG_CALLBACK,
		begin_request, NULL, MHD_OPTION_NOTIFY_COMPLETED, end_request, &server,
		MHD_OPTION_END);
	autofree char *text = listen_address_text(&address);

	if (!daemon || signals < 0 || keep_only_right_to_read())
		return fail(errno, "cannot start the server: %m");
	log_info("serving http://%s/", text);
	serve_until_signal(&server, daemon, signals);
	queries_drop_all(&server.queries);
	MHD_run(daemon);
	MHD_stop_daemon(daemon);
	vec_free(&server.queries.all);
	return 0;
}
