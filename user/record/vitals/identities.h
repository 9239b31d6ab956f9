/*
 * A cache of who owns each cgroup: its systemd unit, container or pod. Where the path does not
 * tell, the helper looks the names up in the container runtime's files.
 */
#pragma once

#include "base/idmap.h"
#include "model/profile.h"
#include "record/helper/helper.h"
#include "record/identity/cgroup_path.h"

struct identities {
	struct helper *helper;
	struct idmap known; /* by the hash of the path */
	size_t asked;	    /* lookups that have not been answered yet */
};

void identities_free(struct identities *identities);

/* Keeps the cgroup and those above it in the cache, and asks for names that are missing or old. */
void identities_want(struct identities *identities, const char *path);

/* Returns what is known so far, or NULL if the cgroup is not in the cache. */
const struct cgroup_identity *identities_find(const struct identities *identities,
					      const char *path);

/* Adds the owners of the profile's cgroups, and of those above them, as vitals over that span. */
void identities_describe(struct identities *identities, struct profile *profile,
			 struct time_span span);

/* Forgets the cgroups that nobody has wanted for a while. */
void identities_sweep(struct identities *identities);
