#include "serve/responses.h"

#include <stdarg.h>

#include "base/text.h"
#include "model/metadata.h"

#define JSON_TYPE "application/json"
#define MAX_ERROR_BYTES 4096
/* Releases of libmicrohttpd disagree on its name. */
#define HTTP_UNPROCESSABLE 422

/* The hash of the script in user/web/index.html. A browser's refusal names the new one. */
#define INLINE_SCRIPT "'sha256-Xnpm+AfyQy21N4b6g9xrcsZQCovz+tDVCBgNhug1+Ps='"

/* Trusted types make the browser refuse any attempt to turn a string into markup. */
#define POLICY                                                                              \
	"default-src 'none'; script-src 'self' " INLINE_SCRIPT                              \
	"; style-src 'self'; img-src 'self'; "                                              \
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
	"require-trusted-types-for 'script'; trusted-types 'none'"

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
				     const char *content_type, struct MHD_Response *response)
{
	const char *const headers[][2] = {
		{ "Content-Type", content_type },
		{ "Content-Security-Policy", POLICY },
		{ "X-Content-Type-Options", "nosniff" },
		{ "Cross-Origin-Resource-Policy", "same-origin" },
		{ "Referrer-Policy", "no-referrer" },
		{ "Cache-Control", "no-store" },
	};

	if (!response)
		return MHD_NO;
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		MHD_add_response_header(response, headers[i][0], headers[i][1]);
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, "Allow", "GET, HEAD");
	if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
		MHD_add_response_header(response, "Retry-After", "1");

	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

static struct MHD_Response *error_response(const char *message)
{
	char safe[MAX_ERROR_BYTES];

	text_escape(safe, sizeof(safe), message, strlen(message));

	autojson json_t *json = json_pack("{ss}", "error", safe);
	autofree char *text = json_dumps(json, 0);

	return MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY);
}

enum MHD_Result respond_with_error(struct MHD_Connection *connection, unsigned status,
				   const char *format, ...)
{
	char message[MAX_ERROR_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return send_response(connection, status, JSON_TYPE, error_response(message));
}

enum MHD_Result respond_with_challenge(struct MHD_Connection *connection, bool wants_password,
				       const char *sentence)
{
	struct MHD_Response *response = error_response(sentence);

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, "WWW-Authenticate",
				wants_password ? "Basic realm=\"flamelog\""
					       : "Bearer realm=\"flamelog\"");
	/* Otherwise a stranger could hold the connection forever, by repeating the request. */
	MHD_add_response_header(response, "Connection", "close");
	return send_response(connection, MHD_HTTP_UNAUTHORIZED, JSON_TYPE, response);
}

enum MHD_Result respond_with_file(struct MHD_Connection *connection, const struct page_file *file)
{
	return send_response(connection, MHD_HTTP_OK, file->content_type,
			     MHD_create_response_from_buffer(file->end - file->start,
							     (void *)file->start,
							     MHD_RESPMEM_PERSISTENT));
}

enum MHD_Result respond_with_query(struct MHD_Connection *connection, struct query *query)
{
	static const unsigned statuses[] = {
		[QUERY_EMPTY] = MHD_HTTP_NOT_FOUND,
		[QUERY_BAD] = MHD_HTTP_BAD_REQUEST,
		[QUERY_FAILED] = HTTP_UNPROCESSABLE,
		[QUERY_TOO_LARGE] = MHD_HTTP_INSUFFICIENT_STORAGE,
		[QUERY_TOO_SLOW] = MHD_HTTP_GATEWAY_TIMEOUT,
		[QUERY_DROPPED] = MHD_HTTP_SERVICE_UNAVAILABLE,
	};
	const struct route *route = query->route;

	if (query->state != QUERY_ANSWERED)
		return respond_with_error(connection, statuses[query->state], "%s", query->error);

	struct MHD_Response *response =
		MHD_create_response_from_fd(query->answer_bytes, query->answer);

	if (response)
		take_fd(&query->answer);
	if (response && route->file_name) {
		autofree char *how = must_asprintf("attachment; filename=\"%s\"", route->file_name);

		MHD_add_response_header(response, "Content-Disposition", how);
	}
	return send_response(connection, MHD_HTTP_OK, route->content_type ?: JSON_TYPE, response);
}
