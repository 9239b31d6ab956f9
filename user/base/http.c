#include "base/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "base/system/library.h"
#include "base/text.h"

#define CONNECT_SECONDS 10L
#define MAX_RETRY_AFTER HOUR
#define MAX_PROBLEM_BYTES 400
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* clang-format off */
#define EACH_FUNCTION(X) \
	X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_perform) X(easy_getinfo) \
	X(easy_strerror) X(slist_append) X(slist_free_all) X(mime_init) X(mime_free) \
	X(mime_addpart) X(mime_name) X(mime_filename) X(mime_data) X(url) X(url_cleanup) \
	X(url_set) X(url_get) X(free)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is the name of a member */
#define DECLARE(name) typeof(curl_##name) *name;
#define LOOK_UP(name) curl.name = library_function(library, curl_##name);
/* NOLINTEND(bugprone-macro-parentheses) */

static struct {
	EACH_FUNCTION(DECLARE)
} curl;

struct http_client {
	CURL *handle;
	char *url, *credentials;
};

/*
 * libcurl is loaded on first use, so that the recorder does not carry it and its thirty libraries.
 * On failure, library_problem() says why.
 */
static bool load_curl(void)
{
	void *library = library_load("libcurl.so.4");

	if (!library)
		return false;
	EACH_FUNCTION(LOOK_UP)
	return true;
}

static void free_url(CURLU **url)
{
	curl.url_cleanup(*url);
}

static char *url_part(CURLU *url, CURLUPart part)
{
	char *own = NULL;

	curl.url_get(url, part, &own, 0);

	char *copy = must_strdup(own ?: "");

	curl.free(own);
	return copy;
}

static bool is_http_url(const char *text)
{
	CLEANUP(free_url) CURLU *url = curl.url();
	bool is_valid = !curl.url_set(url, CURLUPART_URL, text, 0);
	autofree char *scheme = url_part(url, CURLUPART_SCHEME);

	return is_valid && (streq(scheme, "http") || streq(scheme, "https"));
}

const char *http_url_problem(const char *text)
{
	if (strchr(text, '@') || strcasestr(text, "password="))
		return "the URL must hold no credentials, since any user can see a command line. "
		       "Give --credentials FILE";
	if (load_curl() && !is_http_url(text))
		return "the URL must be like http://HOST:PORT or https://HOST:PORT";
	return NULL;
}

static char *read_credentials(const char *path)
{
	autofree char *text = read_text("%s", path);

	if (!text) {
		log_error("cannot read %s: %m", path);
		return NULL;
	}

	char *line = text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

	line += strspn(line, " \t\r\n");

	size_t length = strcspn(line, "\r\n");

	if (memchr(line, ':', length) && !line[length + strspn(line + length, " \t\r\n")])
		return must_asprintf("%.*s", (int)length, line);
	log_error("%s must be one line of USER:PASSWORD, in UTF-8", path);
	return NULL;
}

static char *credentials_in_environment(const char *prefix)
{
	autofree char *user_name = must_asprintf("%s_USER", prefix),
		      *password_name = must_asprintf("%s_PASSWORD", prefix);
	const char *user = getenv(user_name), *password = getenv(password_name);

	return user || password ? must_asprintf("%s:%s", user ?: "default", password ?: "") : NULL;
}

bool http_init(void)
{
	if (load_curl())
		return true;
	log_error("reaching a server needs the package libcurl4: %s", library_problem());
	return false;
}

struct http_client *http_open(struct http_server server, const char *prefix)
{
	if (!http_init())
		return NULL;

	char *credentials = server.credentials_path ? read_credentials(server.credentials_path)
						    : credentials_in_environment(prefix);

	if (server.credentials_path && !credentials)
		return NULL;

	struct http_client *client = must_malloc(sizeof(*client));

	*client = (struct http_client){ curl.easy_init(), must_strdup(server.url), credentials };
	if (!client->handle)
		die_of_memory();
	return client;
}

void http_close(struct http_client *client)
{
	if (!client)
		return;
	curl.easy_cleanup(client->handle);
	free(client->credentials);
	free(client->url);
	free(client);
}

static void fill_url(CURLU *url, const char *base, const struct http_request *request)
{
	curl.url_set(url, CURLUPART_URL, base, 0);

	autofree char *own = url_part(url, CURLUPART_PATH);

	if (request->path && !ends_with(own, request->path)) {
		autofree char *path =
			must_asprintf("%s%s", own, request->path + ends_with(own, "/"));

		curl.url_set(url, CURLUPART_PATH, path, 0);
	}
	vec_each(parameter, &request->parameters)
		curl.url_set(url, CURLUPART_QUERY, *parameter, CURLU_APPENDQUERY | CURLU_URLENCODE);
}

static curl_mime *make_form(CURL *handle, const struct http_request *request)
{
	curl_mime *form = request->attachments.len ? curl.mime_init(handle) : NULL;

	vec_each(attachment, &request->attachments) {
		curl_mimepart *part = curl.mime_addpart(form);

		if (curl.mime_name(part, attachment->name) ||
		    curl.mime_filename(part, attachment->name) ||
		    curl.mime_data(part, attachment->bytes ?: "", attachment->size))
			die_of_memory();
	}
	return form;
}

struct reply_sink {
	struct buf *body;
	size_t limit;
};

static size_t keep_bytes(char *bytes, size_t one, size_t size, void *context)
{
	const struct reply_sink *sink = context;

	buf_add(sink->body, bytes, MIN(size, sink->limit - sink->body->len));
	return size;
}

static void set_options(const struct http_client *client, const struct http_request *request)
{
	CURL *handle = client->handle;
	const struct buf *body = request->body ?: &(struct buf){};
	const char *authority = request->authority_path ?: getenv("SSL_CERT_FILE");

	curl.easy_setopt(handle, CURLOPT_USERAGENT, "flamelog");
	curl.easy_setopt(handle, CURLOPT_USERPWD, client->credentials);
	curl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, request->patience_seconds);
	curl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_bytes);
	curl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->len);
	curl.easy_setopt(handle, CURLOPT_POSTFIELDS, body->at ?: "");
	/* libcurl resends a request by itself if a reused connection closes before the reply. */
	curl.easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)request->must_not_repeat);
	curl.easy_setopt(handle, CURLOPT_FORBID_REUSE, (long)request->must_not_repeat);
	if (authority)
		curl.easy_setopt(handle, CURLOPT_CAINFO, authority);
	curl.easy_setopt(handle, CURLOPT_SSLCERT, request->certificate_path);
	curl.easy_setopt(handle, CURLOPT_SSLKEY, request->key_path);
}

static void read_head(CURL *handle, struct http_reply *reply)
{
	curl_off_t seconds = 0;
	const char *type = NULL;

	curl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply->status);
	curl.easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
	curl.easy_getinfo(handle, CURLINFO_CONTENT_TYPE, &type);
	reply->retry_after = MIN(MAX(seconds, 0), MAX_RETRY_AFTER / SECOND) * SECOND;
	reply->is_web_page = type && strcasestr(type, "text/html");
}

static void describe_failure(struct http_reply *reply, const char *own_words)
{
	autofree char *text = must_asprintf("%.*s", MAX_PROBLEM_BYTES, own_words ?: reply->body.at ?: "");
	autobuf struct buf words = {};
	char safe[MAX_PROBLEM_BYTES];

	for (char *rest = text, *word; (word = strsep(&rest, " \r\n"));)
		buf_printf(&words, "%s%s", *word && words.len ? " " : "", word);
	text_escape(safe, sizeof(safe), words.at, words.len);
	reply->body.len = 0;
	if (reply->status)
		buf_printf(&reply->body, "HTTP %ld%s", reply->status, *safe ? ": " : "");
	buf_add_text(&reply->body, safe);
}

struct http_reply http_post(struct http_client *client, const struct http_request *request)
{
	CURL *handle = client->handle;
	CLEANUP(free_url) CURLU *url = curl.url();
	/* Waiting for "100 Continue" would cost each large request a round trip. */
	struct curl_slist *headers = curl.slist_append(NULL, "Expect:");
	curl_mime *form = make_form(handle, request);
	char problem[CURL_ERROR_SIZE] = "";
	struct http_reply reply = {};
	struct reply_sink sink = { &reply.body, request->max_reply_bytes ?: SIZE_MAX };
	curl_off_t sent = 0;

	fill_url(url, client->url, request);
	vec_each(header, &request->headers)
		headers = curl.slist_append(headers, *header);
	set_options(client, request);
	curl.easy_setopt(handle, CURLOPT_CURLU, url);
	curl.easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
	curl.easy_setopt(handle, CURLOPT_ERRORBUFFER, problem);
	curl.easy_setopt(handle, CURLOPT_WRITEDATA, &sink);
	if (form)
		curl.easy_setopt(handle, CURLOPT_MIMEPOST, form);

	CURLcode code = curl.easy_perform(handle);

	curl.easy_getinfo(handle, CURLINFO_SIZE_UPLOAD_T, &sent);
	reply.was_sent = request->body && (size_t)sent >= request->body->len;
	if (code)
		describe_failure(&reply, *problem ? problem : curl.easy_strerror(code));
	else
		read_head(handle, &reply);
	if (!code && !http_succeeded(&reply)) {
		if (request->unwrap_error)
			request->unwrap_error(&reply.body);
		describe_failure(&reply, NULL);
	}
	curl.easy_reset(handle);
	curl.slist_free_all(headers);
	curl.mime_free(form);
	return reply;
}

void http_request_free(struct http_request *request)
{
	vec_free(&request->parameters);
	vec_free(&request->headers);
	vec_free(&request->attachments);
}
