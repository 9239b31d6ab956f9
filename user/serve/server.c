#include "serve/server.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/confine.h"
#include "base/log.h"
#include "base/text.h"
#include "serve/connections.h"
#include "serve/gate.h"
#include "serve/link.h"
#include "serve/responses.h"

#define MAX_URL_BYTES 8192
#define MAX_REQUEST_BYTES 32768
/* How long a connection's permission holds before the archive's many files are checked again. */
#define PERMISSION_LASTS MINUTE

struct server {
	const struct server_options *options;
	struct queries queries;
	connection_vec connections;
};

struct request {
	size_t url_length;
	bool has_headers;
	enum standing standing;
	struct query *query;
};

static struct connection *state_of(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
		->socket_context;
}

static enum MHD_Result check_headers(const struct access *access, struct MHD_Connection *connection,
				     const char *path, const char *method, struct request *request)
{
	const char *host = gate_header(connection, "Host");
	/* The page is public: it holds no samples, and must load to read the link's token. */
	bool is_public = !access->token_is_required && page_find(path);

	if (request->url_length > MAX_URL_BYTES)
		return respond_with_error(connection, MHD_HTTP_URI_TOO_LONG,
					  "the address is longer than %d bytes", MAX_URL_BYTES);
	if (!access_allows_host(access, host))
		return respond_with_error(connection, MHD_HTTP_MISDIRECTED_REQUEST,
					  "this server is not known as '%s'. If it should be, "
					  "start it with --allow-host",
					  host);
	if (gate_is_from_another_site(connection))
		return respond_with_error(connection, MHD_HTTP_FORBIDDEN,
					  "requests from other sites' pages are refused");
	request->standing = gate_standing(access, connection, &state_of(connection)->peer);
	if (request->standing == STANDING_STRANGER && !is_public)
		return gate_refuse(access, connection);
	if (!streq(method, MHD_HTTP_METHOD_GET) && !streq(method, MHD_HTTP_METHOD_HEAD))
		return respond_with_error(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
					  "only GET and HEAD are served");
	request->has_headers = true;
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

/* Queues a query, which takes the arguments, and suspends the connection until it ends. */
static enum MHD_Result wait_for_query(struct server *server, struct MHD_Connection *connection,
				      const struct route *route, name_vec *arguments,
				      struct request *request)
{
	request->query = queries_add(&server->queries, route, arguments,
				     state_of(connection)->socket, connection);
	if (!request->query)
		return respond_with_error(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
					  "%d queries are waiting already. Try again later",
					  MAX_WAITING_QUERIES);
	state_of(connection)->has_query = true;
	MHD_suspend_connection(connection);
	return MHD_YES;
}

static enum MHD_Result start_query(struct server *server, struct MHD_Connection *connection,
				   const struct route *route, struct request *request)
{
	struct argument_reader reader = { route, route_start_arguments(route) };

	vec_each(flag, &server->options->source_flags)
		vec_push(&reader.arguments, must_strdup(*flag));
	MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, read_parameter, &reader);

	autofree char *problem = reader.problem;
	CLEANUP(name_vec_free) name_vec arguments = reader.arguments;

	if (problem)
		return respond_with_error(connection, MHD_HTTP_BAD_REQUEST, "%s", problem);
	return wait_for_query(server, connection, route, &arguments, request);
}

/* Answers a client that has been let in: first by starting its query, and later with the result. */
static enum MHD_Result answer(struct server *server, struct MHD_Connection *connection,
			      const char *path, struct request *request)
{
	state_of(connection)->was_let_in = true;
	if (request->query)
		return respond_with_query(connection, request->query);
	for (const struct route *route = server->options->routes; route->path; route++)
		if (streq(path, route->path))
			return start_query(server, connection, route, request);
	return respond_with_error(connection, MHD_HTTP_NOT_FOUND, "there is nothing at %s%s", path,
				  page_is_built ? ""
						: ". This flamelog was built without its page");
}

/* Is called once to start the check of the user's permission, and again when that has ended. */
static enum MHD_Result answer_local_user(struct server *server, struct MHD_Connection *connection,
					 const char *path, struct request *request)
{
	const struct access *access = &server->options->access;
	struct connection *state = state_of(connection);

	if (request->query && request->query->state == QUERY_TOO_SLOW)
		return respond_with_query(connection, request->query);
	if (request->query && request->query->state != QUERY_ANSWERED)
		return gate_refuse(access, connection);
	if (request->query) {
		queries_remove(&server->queries, request->query);
		request->query = NULL;
		state->may_read_until = monotonic_now() + PERMISSION_LASTS;
	} else if (monotonic_now() >= state->may_read_until) {
		CLEANUP(name_vec_free)
		name_vec arguments = permission_arguments(access, state->peer.user);

		return wait_for_query(server, connection, &permission_route, &arguments, request);
	}
	request->standing = STANDING_LET_IN;
	return answer(server, connection, path, request);
}

/*
 * The HTTP library calls this when the headers have arrived, when the request is complete, and
 * again each time that a query for it ends.
 */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *body,
			      size_t *body_size, void **state)
{
	struct server *server = context;
	struct request *request = *state;

	/* A proxy that replaces /path with / turns /path/main.js into //main.js. */
	path += starts_with(path, "//");

	const struct page_file *file = page_find(path);

	if (!request->has_headers)
		return check_headers(&server->options->access, connection, path, method, request);
	if (*body_size)
		return MHD_NO;
	if (file)
		return respond_with_file(connection, file);
	if (request->standing == STANDING_LET_IN)
		return answer(server, connection, path, request);
	return answer_local_user(server, connection, path, request);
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
	if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK)
		connection_await_client(state_of(connection), 0, monotonic_now());
}

static void note_connection(void *context, struct MHD_Connection *connection, void **state,
			    enum MHD_ConnectionNotificationCode what)
{
	struct server *server = context;

	if (what == MHD_CONNECTION_NOTIFY_CLOSED) {
		connections_remove(&server->connections, *state);
		return;
	}

	int socket =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	*state = connections_add(&server->connections, socket, peer_of(socket), monotonic_now());
}

static void resume(struct query *query)
{
	connection_await_client(state_of(query->context), query->answer_bytes, monotonic_now());
	MHD_resume_connection(query->context);
}

/*
 * Returns a listening socket or a negative errno. A port of 0 is replaced by the kernel's choice.
 */
static int listen_at(struct listen_address *address)
{
	autoclose int listener =
		socket(address->socket.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	autofree char *text = listen_address_text(address);
	struct sockaddr *name = (void *)&address->socket;

	if (listener < 0 ||
	    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(listener, name, address->size) || listen(listener, SOMAXCONN) ||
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

		/*
		 * A resumed connection raises no event until the daemon has run again. Nor does the
		 * listener, once the server has been full. In both cases the loop must not sleep.
		 */
		bool was_full = server->connections.len >= MAX_CONNECTIONS;

		MHD_run(daemon);
		if (queries_advance(&server->queries) ||
		    (was_full && server->connections.len < MAX_CONNECTIONS))
			idle_ms = 0;
		else
			MHD_get_timeout(daemon, &idle_ms);
		watched.len = 0;
		vec_push(&watched, (struct pollfd){ signals, POLLIN });
		vec_push(&watched, (struct pollfd){ events, POLLIN });

		int64_t for_queries = queries_watch(&server->queries, &watched);
		int64_t for_clients =
			connections_tend(&server->connections,
					 queries_lack_memory(&server->queries), monotonic_now());
		int64_t left = MIN(for_queries, for_clients) - monotonic_now();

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
		MHD_OPTION_NOTIFY_CONNECTION, note_connection, &server, MHD_OPTION_END);
	autofree char *text = listen_address_text(&address);

	if (!daemon || signals < 0 || keep_only_right_to_read())
		return fail(errno, "cannot start the server: %m");
	link_announce(text, options->access.token_is_required ? NULL : options->access.token);
	serve_until_signal(&server, daemon, signals);
	queries_drop_all(&server.queries);
	MHD_run(daemon);
	MHD_stop_daemon(daemon);
	vec_free(&server.queries.all);
	vec_free(&server.connections);
	return 0;
}
