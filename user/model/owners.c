#include "model/owners.h"

#include "base/cursor.h"
#include "model/cgroup_name.h"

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
		uint32_t number = dict_find_text(&owners->paths, at);

		for (int field = 0; field < ID_FIELD_COUNT && number != DICT_MISSING; field++) {
			if (owner.of[field])
				continue;
			owner.of[field] = owners->fields.at[number].of[field];
			owner.path_length[field] = owner.of[field] ? strlen(at) : 0;
		}
	} while (cgroup_name_ascend(at));
	return owner;
}

struct cgroup_owner owners_find_of_task(const struct owners *owners, const struct profile *profile,
					const struct task *task)
{
	struct cursor names = cursor_over(profile_string(profile, task->owner),
					  dict_key_size(&profile->strings, task->owner));
	struct cgroup_owner owner = {};

	if (!task->owner)
		return owners_find(owners, profile_string(profile, task->cgroup));
	for (int field = 0; field < ID_FIELD_COUNT; field++) {
		const char *name = cursor_string(&names);

		owner.of[field] = *name ? name : NULL;
	}
	return owner;
}

uint32_t owner_to_string(const struct cgroup_owner *owner, struct profile *profile)
{
	autobuf struct buf names = {};

	for (int field = 0; field < ID_FIELD_COUNT; field++) {
		buf_add_text(&names, owner->of[field] ?: "");
		buf_add_char(&names, '\0');
	}
	return dict_add(&profile->strings, names.at, names.len);
}
