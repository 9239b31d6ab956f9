#include "ship/pyroscope/services.h"

#include <ctype.h>

#include "base/text.h"

#define MAX_VALUE_LENGTH 200
/* Pyroscope refuses a series with more than 30 labels, and it adds some of its own. */
#define MAX_OWN_LABELS 16
#define NO_OWNER "other"

/* Appends the text, replacing all but letters, digits and the characters in `others`. */
static void add_plain(struct buf *name, const char *text, const char *others)
{
	for (size_t i = 0; text[i] && i < MAX_VALUE_LENGTH; i++)
		buf_add_char(name, isascii(text[i]) && (isalnum(text[i]) || strchr(others, text[i]))
					   ? text[i]
					   : '_');
}

static void add_label(struct buf *name, struct dict *keys, const char *key, const char *value)
{
	autobuf struct buf plain = {};
	uint32_t known = dict_count(keys);

	/* A key starts with a letter, since those with __ are Pyroscope's. */
	buf_add_text(&plain, isalpha((unsigned char)*key) && isascii(*key) ? "" : "label_");
	add_plain(&plain, key, "");
	if (!value || !*value || dict_add_text(keys, plain.at) < known)
		return;
	buf_printf(name, "%c%s=", known ? ',' : '{', plain.at);
	add_plain(name, value, "-./:@+");
}

static const char *service_of(const struct cgroup_owner *owner)
{
	static const enum identity_field fields[] = { ID_WORKLOAD, ID_POD, ID_VM, ID_CONTAINER };
	const char *unit = owner->of[ID_UNIT];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (owner->of[fields[i]] && *owner->of[fields[i]])
			return owner->of[fields[i]];
	/*
	 * A systemd scope is named after a login or a process, so scopes would make too many
	 * series.
	 */
	return unit && ends_with(unit, ".service") ? unit : NO_OWNER;
}

static char *name_of(const struct metadata *metadata, struct cgroup_owner owner)
{
	CLEANUP(dict_free) struct dict keys = {};
	autobuf struct buf service = {};
	struct buf name = {};
	const char *key;
	json_t *value;

	add_plain(&service, service_of(&owner), "-.");
	buf_printf(&name, "%s.cpu", service.at);
	add_label(&name, &keys, "service_name", service.at);
	add_label(&name, &keys, "host", metadata->host);
	add_label(&name, &keys, "namespace", owner.of[ID_NAMESPACE]);
	json_object_foreach(metadata->labels, key, value)
		if (dict_count(&keys) < MAX_OWN_LABELS)
			add_label(&name, &keys, key, json_string_value(value));
	buf_add_char(&name, '}');
	return name.at;
}

void services_compute(const struct chunk *minute, struct services *services)
{
	const struct profile *profile = &minute->profile;
	CLEANUP(owners_free) struct owners owners = {};
	autovec u32_vec of_task = {};

	*services = (struct services){};
	owners_load(&owners, &profile->vitals);
	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++) {
		autofree char *name =
			name_of(&minute->metadata,
				owners_find_of_task(&owners, profile, profile_task(profile, task)));

		vec_push(&of_task, dict_add_text(&services->names, name));
	}
	/* The rows of one stack are adjacent. */
	vec_each(row, &profile->rows) {
		uint32_t service = *vec_grow_to(&of_task, row->task);
		__auto_type stacks = vec_grow_to(&services->stacks, service);

		if (!row->samples)
			continue;
		if (!stacks->len || vec_last(stacks).stack != row->stack)
			vec_push(stacks, (struct stack_amount){ row->stack });
		amount_add(&vec_last(stacks).amount, (struct amount){ row->samples, row->weight });
	}
}

void services_free(struct services *services)
{
	vec_each(stacks, &services->stacks)
		vec_free(stacks);
	vec_free(&services->stacks);
	dict_free(&services->names);
}
