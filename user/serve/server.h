/* The HTTP server: one thread, which reads no archive itself. */
#pragma once

#include "serve/access.h"
#include "serve/queries.h"

struct server_options {
	struct listen_address address;
	struct access access;
	struct query_limits limits;
	const struct route *routes; /* ended by one without a path */
	bool (*was_empty)(void);    /* as in struct queries */
	string_vec source_flags;    /* for every command */
};

/* Serves until SIGINT or SIGTERM. Logs its errors. */
int server_run(const struct server_options *options);
