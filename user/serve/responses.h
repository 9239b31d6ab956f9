/* What the server sends, each with the headers that keep a browser from misusing it. */
#pragma once

#include <microhttpd.h>

#include "serve/page.h"
#include "serve/queries.h"

/* As JSON: {"error": SENTENCE}. */
enum MHD_Result respond_with_error(struct MHD_Connection *connection, unsigned status,
				   const char *format, ...) PRINTF_LIKE(3);

/* A 401. A browser asks its user for a password if `wants_password`. */
enum MHD_Result respond_with_challenge(struct MHD_Connection *connection, bool wants_password,
				       const char *sentence);

enum MHD_Result respond_with_file(struct MHD_Connection *connection, const struct page_file *file);

/* For a query that has ended. */
enum MHD_Result respond_with_query(struct MHD_Connection *connection, struct query *query);
