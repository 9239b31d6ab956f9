/*
 * Finds the owner of a cgroup: the systemd unit, container, pod or virtual machine that it belongs
 * to. The recorder stores these names as vitals, so they are loaded again for each file.
 */
#pragma once

#include "model/profile.h"

/* The names that were recorded for one cgroup itself, and when each was last seen. */
struct own_fields {
	const char *of[ID_FIELD_COUNT];
	int64_t until[ID_FIELD_COUNT];
};

/* All zeroes is an empty table. Its strings point into the vitals that it was loaded from. */
struct owners {
	struct dict paths;
	VEC(struct own_fields) fields;
};

struct cgroup_owner {
	const char *of[ID_FIELD_COUNT]; /* NULL for a field that the cgroup does not have */
	/*
	 * The length of the path of the cgroup, this one or an ancestor, that supplied each field.
	 */
	size_t path_length[ID_FIELD_COUNT];
};

/* Replaces the table's contents. If a name changed during the file, the later one is kept. */
void owners_load(struct owners *owners, const struct vitals *vitals);
void owners_free(struct owners *owners);

/*
 * Returns a cgroup's owner. Each field comes from the cgroup or the nearest ancestor that has it.
 */
struct cgroup_owner owners_find(const struct owners *owners, const char *path);

/* Returns a task's owner. This also works in a block, where the task itself has the names. */
struct cgroup_owner owners_find_of_task(const struct owners *owners, const struct profile *profile,
					const struct task *task);

/* Packs the names into one string of the profile, and returns its number for `task.owner`. */
uint32_t owner_to_string(const struct cgroup_owner *owner, struct profile *profile);
