#include "query/owners.h"

#include "base/cgroup_name.h"

void owners_free(struct owners *owners)
{
	dict_free(&owners->paths);
	vec_free(&owners->fields);
}

void owners_load(struct owners *owners, const struct vitals *vitals)
{
	autovec u32_vec vital_of_series = vitals_identify(vitals);

	owners_free(owners);
	vec_each(point, &vitals->points) {
		uint32_t field = *vec_grow_to(&vital_of_series, point->series) - VITAL_ID_UNIT;

		if (field >= ID_FIELD_COUNT)
			continue;

		const char *path =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);
		struct own_fields *own =
			vec_grow_to(&owners->fields, dict_add_text(&owners->paths, path));

		if (point->span.end >= own->until[field]) {
			own->of[field] = vitals_string(vitals, point->value);
			own->until[field] = point->span.end;
		}
	}
}

struct cgroup_owner owners_find(const struct owners *owners, const char *path)
{
	autofree char *at = must_strdup(path);
	struct cgroup_owner owner = {};

	do {
		uint32_t number = dict_find(&owners->paths, at, strlen(at));

		for (int field = 0; field < ID_FIELD_COUNT && number != DICT_MISSING; field++) {
			if (owner.of[field])
				continue;
			owner.of[field] = owners->fields.at[number].of[field];
			owner.path_length[field] = owner.of[field] ? strlen(at) : 0;
		}
	} while (cgroup_name_ascend(at));
	return owner;
}
