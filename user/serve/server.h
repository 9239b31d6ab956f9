/*
 * The HTTP server of `flamelog serve`. It has one thread, and reads no archive itself: gate.h
 * decides who is let in, route.h turns a request into a command, and queries.h runs that command.
 */
#pragma once

#include "serve/access.h"
#include "serve/queries.h"

struct server_options {
	struct listen_address address;
	struct access access;
	struct query_limits limits;
	const struct route *routes; /* ends with a route whose path is NULL */
	bool (*was_empty)(void);    /* as in struct queries */
	string_vec source_flags;    /* added to every command, to name what it reads */
};

/*
 * Serves until SIGINT or SIGTERM, and returns 0. If it cannot start, it logs why and returns a
 * negative errno.
 */
int server_run(const struct server_options *options);
