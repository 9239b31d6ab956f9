/* The flags that `ship` and `maintain` share. */
#pragma once

#include "cli/flags/flags.h"
#include "ship/clickhouse/servers.h"

struct clickhouse_flags {
	struct flag all[4];
};

/* Sets the options' defaults too. */
struct clickhouse_flags clickhouse_flags_for(struct clickhouse_options *options);
void clickhouse_flags_check(const struct usage *usage, const struct clickhouse_options *options);

/* Takes a short name of letters, digits, _, - and full stops. */
const char *flag_plain_name(const char *value, void *target);
