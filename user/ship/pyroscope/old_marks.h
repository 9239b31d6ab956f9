/* Shippers that had no ledger left an empty file in the state folder for each request. */
#pragma once

#include "exchange/export/pprof.h"
#include "ship/sender.h"

/* Takes the stacks that such a shipper has sent off the front of the profile. */
void old_marks_skip_sent(const struct sender_options *options, const struct metadata *metadata,
			 const char *series, struct plain_profile *profile);
