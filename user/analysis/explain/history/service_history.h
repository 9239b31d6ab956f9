/*
 * Sums each service's CPU time by the hour. A service is a program of one owner on one host, under
 * the names that outlast a restart: a VM, a namespace and a container, or a unit.
 */
#pragma once

#include "analysis/core/totals.h"

#define SERVICE_AGGREGATION ((struct aggregation){ HOUR, DIM_HOST | DIM_OWNER, COARSE_STACKS })

struct service_sum {
	uint32_t hour, build;
	uint64_t ns;
};

struct service {
	char *host, *path;
	char *owner[ID_FIELD_COUNT]; /* NULL for a field that is no part of its name. */
	char *name;		     /* Such as "cart.service (java)". */
	VEC(struct service_sum) sums;
};

struct recorded_hours {
	u64_vec ns;
	uint64_t least_ns; /* An hour with less is too partly recorded to be compared. */
};

struct service_history {
	int64_t start;
	size_t hour_count;
	struct dict keys, builds, host_names;
	VEC(struct service) list;
	VEC(struct recorded_hours) hosts;
};

/*
 * Reads the request's time, which must be of whole hours. Returns 0 or SOURCE_FAILED. Free the
 * result either way.
 */
MUST_CHECK int service_history_read(const struct totals_request *request,
				    struct service_history *history);
void service_history_free(struct service_history *history);

/* Returns whether a task of the filter's file, on the service's host, belongs to the service. */
bool service_has_task(const struct service *service, const struct row_filter *filter,
		      uint32_t task);

/* Narrows the selection to the service's host and program. It then points into `names`. */
void service_narrow(const struct service *service, const char *names[2],
		    struct selection *selection);

struct service_hour {
	double cores;	   /* It is NAN if too little of the hour was recorded. */
	const char *build; /* The build ID that ran most, or NULL. */
};

/* Returns an array of `hour_count` hours. The caller frees it. */
struct service_hour *service_hours(const struct service_history *history,
				   const struct service *service);

static inline const struct recorded_hours *history_recorded(const struct service_history *history,
							    const char *host)
{
	return &history->hosts.at[dict_find_text(&history->host_names, host)];
}

static inline struct time_span history_span(const struct service_history *history,
					    size_t first_hour, size_t end_hour)
{
	return (struct time_span){ history->start + (int64_t)first_hour * HOUR,
				   history->start + (int64_t)end_hour * HOUR };
}
