/*
 * A client for POST requests over HTTP or HTTPS, built on libcurl. Credentials are sent in a
 * header, and never appear in a URL or a message.
 */
#pragma once

#include "base/buf.h"

#define HTTP_OK 200
#define HTTP_TOO_LARGE 413
#define HTTP_TOO_MANY_REQUESTS 429
#define HTTP_BAD_GATEWAY 502
#define HTTP_UNAVAILABLE 503
#define HTTP_GATEWAY_TIMEOUT 504

struct http_server {
	const char *url;
	const char *credentials_path; /* a file that holds USER:PASSWORD, or NULL */
};

/*
 * Returns why the URL cannot be used, or NULL. The message never quotes the URL, which may hold a
 * password. Without libcurl the syntax is not checked, and http_open() will fail instead.
 */
const char *http_url_problem(const char *text);

/* Loads libcurl, or logs why not and returns false. Optional, since http_open() calls it too. */
bool http_init(void);

struct http_client;

/*
 * Makes a client for the server, without connecting yet. If the server has no credentials file,
 * the variables PREFIX_USER and PREFIX_PASSWORD are used, if either is set. If libcurl or the
 * credentials cannot be loaded, it logs why and returns NULL.
 */
struct http_client *http_open(struct http_server server, const char *prefix);
void http_close(struct http_client *client);

struct http_attachment {
	const char *name;
	const void *bytes;
	size_t size;
};

struct http_request {
	const char *path;      /* appended to the URL's path, or NULL */
	string_vec parameters; /* KEY=VALUE for the query string, not yet URL-encoded */
	string_vec headers;
	const struct buf *body;
	VEC(struct http_attachment) attachments; /* sent as a multipart form, in place of `body` */
	long patience_seconds;			 /* how long the server may stay silent */
	bool must_not_repeat;			 /* stops libcurl from resending the request */
	/* The rest may be left out. Of a longer reply than this, only the start is kept. */
	size_t max_reply_bytes;
	/* PEM files for TLS: the authority to trust, and the client's own certificate and key. */
	const char *authority_path, *certificate_path, *key_path;
	/* Turns the body of a failure into text. */
	void (*unwrap_error)(struct buf *body);
};

struct http_reply {
	long status; /* 0 if no complete response arrived */
	struct buf body;
	bool was_sent; /* the whole body was sent, so the server may have acted on it */
	bool is_web_page;
	int64_t retry_after; /* how long the server asks to be left alone, in nanoseconds */
};

/*
 * Sends the request and waits for the reply, whose body the caller frees. If the request failed,
 * that body is one line of printable text that says why.
 */
struct http_reply http_post(struct http_client *client, const struct http_request *request);

/* Frees the request's arrays, but not the strings and bytes that they point to. */
void http_request_free(struct http_request *request);

static inline bool http_succeeded(const struct http_reply *reply)
{
	return reply->status / 100 == HTTP_OK / 100;
}
