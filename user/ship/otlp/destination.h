/* Sends an archive's minutes as OpenTelemetry profiles, in protobuf over HTTP. */
#pragma once

#include "ship/sender.h"

/* Contacts no server yet. Returns NULL, after logging why, if it cannot start. */
struct destination *otlp_destination(const struct sender_options *options);
