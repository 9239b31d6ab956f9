/* POST requests over HTTP or HTTPS. Credentials go into a header, and into no URL or message. */
#pragma once

#include "base/buf.h"

#define HTTP_OK 200

struct http_server {
	const char *url;
	const char *credentials_path; /* of a file with USER:PASSWORD, or NULL */
};

/* NULL, or why the URL cannot be used. That never quotes it, since it may hold a password. */
const char *http_url_problem(const char *text);

struct http_client;

/*
 * Without a file, the credentials are $PREFIX_USER and $PREFIX_PASSWORD, if either is set.
 * NULL, after logging why, if they cannot be read.
 */
struct http_client *http_open(struct http_server server, const char *prefix);
void http_close(struct http_client *client);

struct http_attachment {
	const char *name;
	const void *bytes;
	size_t size;
};

struct http_request {
	const char *path;      /* after the URL's own, or NULL */
	string_vec parameters; /* KEY=VALUE, after the URL's own; the value is encoded here */
	string_vec headers;
	const struct buf *body;
	VEC(struct http_attachment) attachments; /* as a form, in place of a body */
	long patience_seconds;			 /* for a server that has gone silent */
	bool must_not_repeat;
};

struct http_reply {
	long status; /* 0 if no whole answer came */
	struct buf body;
	bool was_sent; /* whole, so that the server may have acted on it */
};

/* Unless the status is one of success, the body is a line on what went wrong. */
struct http_reply http_post(struct http_client *client, const struct http_request *request);
void http_request_free(struct http_request *request);

static inline bool http_succeeded(const struct http_reply *reply)
{
	return reply->status / 100 == HTTP_OK / 100;
}
