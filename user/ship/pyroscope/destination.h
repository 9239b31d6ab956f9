/* Sends an archive's minutes to Pyroscope, as one pprof profile for each service and minute. */
#pragma once

#include "base/http.h"
#include "ship/follower.h"

struct pyroscope_options {
	struct http_server server;
	const char *tenant;	  /* may be NULL */
	const char *state_folder; /* where it notes what it has sent */
};

/* Contacts no server yet. Returns NULL, after logging why, if it cannot start. */
struct destination *pyroscope_destination(const struct pyroscope_options *options);
