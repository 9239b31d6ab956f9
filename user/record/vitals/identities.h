/* Who owns each cgroup that the recording meets. The helper looks the names up. */
#pragma once

#include "base/idmap.h"
#include "model/profile.h"
#include "record/helper/helper.h"
#include "record/identity/cgroup_path.h"

struct identities {
	struct helper *helper;
	struct idmap known; /* by the hash of the path */
	size_t asked;
};

void identities_free(struct identities *identities);

/* Asks for the names of the cgroup and those above it, unless they are known. */
void identities_want(struct identities *identities, const char *path);

/* NULL if it has not been wanted lately. */
const struct cgroup_identity *identities_find(const struct identities *identities,
					      const char *path);

/* Adds, as vitals over that span, the owners of all cgroups that the profile has. */
void identities_describe(struct identities *identities, struct profile *profile,
			 struct time_span span);

/* Forgets the cgroups that nobody has wanted for a while. */
void identities_sweep(struct identities *identities);
