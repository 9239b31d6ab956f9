/* Finds when a service got a new build of one of its programs, or a new pod. */
#pragma once

#include "analysis/core/totals.h"

struct deploy {
	int64_t time; /* The start of the interval in which it first ran. */
	char *host, *service;
	char *program; /* It is NULL for a pod. */
	char *name;    /* The build ID or the pod's name. */
};

typedef VEC(struct deploy) deploy_vec;

/*
 * They are in order of time. Only the selection's time, hosts and owners count. Returns 0 or
 * SOURCE_FAILED. Free the result either way.
 */
MUST_CHECK int deploys_find(const struct selection *selection, int64_t interval,
			    deploy_vec *deploys);
void deploys_free(deploy_vec *deploys);
