/* The unit, container, pod or virtual machine that a cgroup belongs to, by one file's vitals. */
#pragma once

#include "model/profile.h"

struct own_fields {
	const char *of[ID_FIELD_COUNT];
	int64_t until[ID_FIELD_COUNT];
};

/* All zeroes is empty. The strings are the vitals' own. */
struct owners {
	struct dict paths;
	VEC(struct own_fields) fields;
};

struct cgroup_owner {
	const char *of[ID_FIELD_COUNT];	    /* NULL where it has none */
	size_t path_length[ID_FIELD_COUNT]; /* of the cgroup that has the field */
};

/* Replaces what was loaded before. Where a name changed, the later one holds. */
void owners_load(struct owners *owners, const struct vitals *vitals);
void owners_free(struct owners *owners);

struct cgroup_owner owners_find(const struct owners *owners, const char *path);
struct cgroup_owner owners_find_of_task(const struct owners *owners, const struct profile *profile,
					const struct task *task);

/* The names, as a task in a rollup keeps them. */
uint32_t owner_to_string(const struct cgroup_owner *owner, struct profile *profile);
