#include "analysis/core/services.h"

#include "base/text.h"

static uint32_t add(struct service_table *table, const char *name, size_t length,
		    enum identity_field field)
{
	uint32_t number = dict_add(&table->names, name, length);

	*vec_grow_to(&table->fields, number) = field;
	return number;
}

/* A scope or a user's manager holds whatever somebody has started, so it is no service. */
static bool is_service(const char *unit)
{
	return unit && ends_with(unit, ".service") && !starts_with(unit, "user@");
}

/* Returns DICT_MISSING if the task has neither an owner nor a program. */
static uint32_t add_task(struct service_table *table, const struct row_filter *filter,
			 const struct task *task)
{
	const struct profile *profile = filter->profile;
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, profile, task);
	const char *program =
		basename(profile_string(profile, profile_module(profile, task->program)->path));
	enum identity_field field = owner.of[ID_WORKLOAD]	    ? ID_WORKLOAD
				    : owner.of[ID_POD]		    ? ID_POD
				    : owner.of[ID_VM]		    ? ID_VM
				    : owner.of[ID_CONTAINER]	    ? ID_CONTAINER
				    : is_service(owner.of[ID_UNIT]) ? ID_UNIT
								    : ID_FIELD_COUNT;

	if (field == ID_FIELD_COUNT)
		return *program ? add(table, program, strlen(program), field) : DICT_MISSING;

	const char *namespace =
		field == ID_WORKLOAD || field == ID_POD ? owner.of[ID_NAMESPACE] : NULL;
	autofree char *name =
		must_asprintf("%s%s%s", namespace ?: "", namespace ? "/" : "", owner.of[field]);

	return add(table, name, strlen(name), field);
}

uint32_t service_of_row(struct service_table *table, const struct row_filter *filter,
			const struct row *row)
{
	const struct profile *profile = filter->profile;
	uint32_t *known = vec_grow_to(&table->of_task, row->task);

	*known = *known ?: 1 + add_task(table, filter, profile_task(profile, row->task));
	if (*known)
		return *known - 1;

	const char *thread =
		profile_frame_text(profile, profile_stack(profile, row->stack).frames[0]);

	thread = *thread ? thread : "[unknown]";
	return add(table, thread, strcspn(thread, "/") ?: strlen(thread), ID_FIELD_COUNT);
}

void service_table_free(struct service_table *table)
{
	dict_free(&table->names);
	vec_free(&table->fields);
	vec_free(&table->of_task);
}
