/* Decides whether a request is let in, from its headers and from who is at the other end. */
#pragma once

#include <microhttpd.h>

#include "serve/access.h"
#include "serve/peer.h"
#include "serve/route.h"

enum standing {
	STANDING_STRANGER,
	STANDING_LOCAL_USER, /* let in only if the query of `permission_route` succeeds */
	STANDING_LET_IN,
};

/*
 * Lets in a request that has the token. If no token is required, it also lets in a direct local
 * connection from root or from the server's own user.
 */
enum standing gate_standing(const struct access *access, struct MHD_Connection *connection,
			    const struct peer *peer);

/*
 * Returns whether another site's page made the request, other than by a link that the user
 * followed. Such a page cannot read the answer, but it could keep the host busy.
 */
bool gate_is_from_another_site(struct MHD_Connection *connection);

/* Returns the value of a request header, or "" if it is missing. */
const char *gate_header(struct MHD_Connection *connection, const char *name);

/* Responds with 401, and a message that says how to get in. */
enum MHD_Result gate_refuse(const struct access *access, struct MHD_Connection *connection);

/*
 * A query that succeeds only if the user could read the archives. The check runs as a query, in a
 * process of its own, because disks and name services can hang.
 */
extern const struct route permission_route;
name_vec permission_arguments(const struct access *access, uid_t user);
