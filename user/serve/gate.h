/* Judges a request by its headers and its peer. */
#pragma once

#include <microhttpd.h>

#include "serve/access.h"
#include "serve/peer.h"
#include "serve/route.h"

enum standing {
	STANDING_STRANGER,
	STANDING_LOCAL_USER, /* who is let in if `permission_route` answers for them */
	STANDING_LET_IN,
};

enum standing gate_standing(const struct access *access, struct MHD_Connection *connection,
			    const struct peer *peer);

/* Another site's page could not read an answer, but could keep the host busy. Links are fine. */
bool gate_is_from_another_site(struct MHD_Connection *connection);

/* "" if there is none. */
const char *gate_header(struct MHD_Connection *connection, const char *name);

/* Tells a stranger how to get in. */
enum MHD_Result gate_refuse(const struct access *access, struct MHD_Connection *connection);

/* A query that fails unless the user could read the archives. Disks and name services can hang. */
extern const struct route permission_route;
name_vec permission_arguments(const struct access *access, uid_t user);
