/*
 * Sends the server's responses, each with the headers that keep a browser from misusing it. Each
 * function returns what the HTTP library's request handler should return.
 */
#pragma once

#include <microhttpd.h>

#include "serve/page.h"
#include "serve/queries.h"

/* Responds with the JSON object {"error": MESSAGE}. */
enum MHD_Result respond_with_error(struct MHD_Connection *connection, unsigned status,
				   const char *format, ...) PRINTF_LIKE(3);

/* Responds with 401. With `wants_password`, a browser then asks its user for a password. */
enum MHD_Result respond_with_challenge(struct MHD_Connection *connection, bool wants_password,
				       const char *sentence);

enum MHD_Result respond_with_file(struct MHD_Connection *connection, const struct page_file *file);

/* Responds with the answer, or the error, of a query that has ended. */
enum MHD_Result respond_with_query(struct MHD_Connection *connection, struct query *query);
