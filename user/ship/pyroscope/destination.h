/* Sends an archive's minutes to Pyroscope, as one pprof profile for each service and minute. */
#pragma once

#include "ship/sender.h"

/* Contacts no server yet. Returns NULL, after logging why, if it cannot start. */
struct destination *pyroscope_destination(const struct sender_options *options);
