#include "analysis/time/deploys.h"

#include "analysis/core/services.h"
#include "base/clock.h"
#include "base/text.h"

/* Something that ran for less may only have been missed until then. */
#define LEAST_TIME SECOND

/* All are numbers of strings. The versions of one line take each other's place. */
struct version_key {
	struct line_key {
		uint32_t host, service, program;
	} line;
	uint32_t name;
};

struct version {
	int64_t first;
	uint64_t ns;
};

struct finder {
	int64_t interval;
	struct service_table services;
	struct dict strings, keys;
	VEC(struct version) versions;
};

struct task_use {
	struct version version;
	uint32_t service;
};

static void add_up(struct version *version, struct version more)
{
	version->first = version->ns ? MIN(version->first, more.first) : more.first;
	version->ns += more.ns;
}

static void note(struct finder *finder, const char *host, const struct task_use *use,
		 const char *program, const char *name)
{
	const char *texts[] = { host, service_table_name(&finder->services, use->service), program,
				name };
	uint32_t numbers[ARRAY_SIZE(texts)];

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		numbers[i] = dict_add_text(&finder->strings, texts[i]);
	add_up(vec_grow_to(&finder->versions, profile_intern(&finder->keys, numbers)),
	       use->version);
}

static void add_to_versions(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct finder *finder = context;
	const struct profile *profile = filter->profile;
	autovec VEC(struct task_use) of_task = {};

	service_table_enter_file(&finder->services);
	vec_each(selected, rows) {
		struct task_use *use = vec_grow_to(&of_task, selected->row->task);
		int64_t time = row_filter_slice(filter, selected->row).start;

		if (!use->version.ns)
			use->service = service_of_row(&finder->services, filter, selected->row);
		add_up(&use->version,
		       (struct version){ time - time % finder->interval, selected->amount.weight });
	}
	vec_each(use, &of_task) {
		if (!use->version.ns)
			continue;

		const struct task *task = profile_task(profile, use - of_task.at);
		const struct module *program = profile_module(profile, task->program);
		const char *path = profile_string(profile, program->path),
			   *build = profile_string(profile, program->build_id);
		const char *pod = owners_find_of_task(&filter->owners, profile, task).of[ID_POD];

		if (*path && *build)
			note(finder, filter->metadata->host, use, path, build);
		if (pod)
			note(finder, filter->metadata->host, use, "", pod);
	}
}

static int compare_deploys(const void *a, const void *b, void *context)
{
	const struct deploy *left = a, *right = b;

	return COMPARE(left->time, right->time) ?: strcmp(left->host, right->host) ?: strcmp(left->service, right->service) ?: strcmp(left->name, right->name);
}

static void list_successors(const struct finder *finder, deploy_vec *deploys)
{
	CLEANUP(dict_free) struct dict lines = {};
	autovec VEC(struct version) firsts = {};

	for (int lists = false; lists <= true; lists++) {
		vec_each(version, &finder->versions) {
			const struct version_key *key =
				dict_key(&finder->keys, version - finder->versions.at);
			struct version *first =
				vec_grow_to(&firsts, profile_intern(&lines, key->line));
			const char *path = dict_key(&finder->strings, key->line.program);

			if (version->ns < LEAST_TIME)
				continue;
			if (!lists)
				add_up(first, *version);
			else if (version->first > first->first)
				vec_push(
					deploys,
					(struct deploy){ version->first,
							 must_strdup(dict_key(&finder->strings,
									      key->line.host)),
							 must_strdup(dict_key(&finder->strings,
									      key->line.service)),
							 *path ? must_strdup(basename(path)) : NULL,
							 must_strdup(dict_key(&finder->strings,
									      key->name)) });
		}
	}
	vec_sort(deploys, compare_deploys, NULL);
}

static bool has_two_versions_of_a_line(const struct finder *finder)
{
	CLEANUP(dict_free) struct dict lines = {};

	for (uint32_t number = 0; number < dict_count(&finder->keys); number++) {
		const struct version_key *key = dict_key(&finder->keys, number);

		profile_intern(&lines, key->line);
	}
	return dict_count(&lines) < dict_count(&finder->keys);
}

static int find(const struct selection *selection, int64_t interval, deploy_vec *deploys,
		bool *may_have_any)
{
	struct selection wide = { selection->dirs,
				  selection->span,
				  .cgroups = selection->cgroups,
				  selection->hosts,
				  .event = selection->event,
				  selection->labels,
				  .clickhouse = selection->clickhouse };
	struct finder finder = { interval };
	const struct row_observer observer = { add_to_versions,
					       &finder,
					       { interval, DIM_HOST | DIM_OWNER, STACK_WORK },
					       .needs_owners = true };
	CLEANUP(totals_free) struct totals totals;

	memcpy(wide.owners, selection->owners, sizeof(wide.owners));

	int error =
		totals_compute(&(struct totals_request){ &wide, .observer = &observer }, &totals);

	if (!error && streq(totals.unit, UNIT_OF_TIME))
		list_successors(&finder, deploys);
	*may_have_any = has_two_versions_of_a_line(&finder);
	service_table_free(&finder.services);
	dict_free(&finder.strings);
	dict_free(&finder.keys);
	vec_free(&finder.versions);
	return error;
}

int deploys_find(const struct selection *selection, int64_t interval, deploy_vec *deploys)
{
	bool may_have_any = true;

	*deploys = (deploy_vec){};

	/* A fleet has too many rows in each interval, so first see whether there is any to date. */
	int error =
		selection->clickhouse.url ? find(selection, ANY_TIME, deploys, &may_have_any) : 0;

	return error || !may_have_any ? error : find(selection, interval, deploys, &may_have_any);
}

void deploys_free(deploy_vec *deploys)
{
	vec_each(deploy, deploys) {
		free(deploy->host);
		free(deploy->service);
		free(deploy->program);
		free(deploy->name);
	}
	vec_free(deploys);
}
