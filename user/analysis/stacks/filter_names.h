/* Lists the threads, pods, hosts and so on in a selection, for the web page to offer as filters. */
#pragma once

#include "analysis/core/shares.h"
#include "analysis/core/totals.h"

enum name_kind {
	NAME_OF_COMM,
	NAME_OF_CGROUP,
	NAME_OF_HOST,
	NAME_OF_UNIT,
	NAME_OF_NAMESPACE,
	NAME_OF_WORKLOAD,
	NAME_OF_POD,
	NAME_OF_CONTAINER,
	NAME_OF_VM,
	NAME_OF_LABEL,
	NAME_KIND_COUNT,
};

/* The flag that filters by each kind of name. */
extern const char *const name_kind_flags[NAME_KIND_COUNT];

struct filter_names {
	struct row_observer observer;
	struct shares of[NAME_KIND_COUNT];
};

/* Call this, pass the observer to totals_compute(), and then call filter_names_finish(). */
void filter_names_init(struct filter_names *names);
void filter_names_finish(struct filter_names *names, const struct totals *totals);
void filter_names_free(struct filter_names *names);
