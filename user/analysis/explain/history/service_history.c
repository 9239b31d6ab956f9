#include "analysis/explain/history/service_history.h"

#include <math.h>

#include "base/text.h"

#define NO_SERVICE DICT_MISSING

struct service_name {
	const char *path, *owner[ID_FIELD_COUNT];
};

static struct service_name name_of_task(const struct row_filter *filter, uint32_t number)
{
	const struct profile *profile = filter->profile;
	const struct task *task = profile_task(profile, number);
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, profile, task);
	struct service_name name = { profile_string(profile,
						    profile_module(profile, task->program)->path) };

	if (owner.of[ID_NAMESPACE] || (owner.of[ID_CONTAINER] && !owner.of[ID_VM])) {
		name.owner[ID_NAMESPACE] = owner.of[ID_NAMESPACE];
		name.owner[ID_CONTAINER] = owner.of[ID_CONTAINER];
	} else if (owner.of[ID_VM]) {
		name.owner[ID_VM] = owner.of[ID_VM];
	} else {
		name.owner[ID_UNIT] = owner.of[ID_UNIT];
	}
	return name;
}

bool service_has_task(const struct service *service, const struct row_filter *filter, uint32_t task)
{
	struct service_name name = name_of_task(filter, task);

	for (int field = 0; field < ID_FIELD_COUNT; field++)
		if (!streq(name.owner[field] ?: "", service->owner[field] ?: ""))
			return false;
	return streq(name.path, service->path);
}

void service_narrow(const struct service *service, const char *names[2],
		    struct selection *selection)
{
	names[0] = service->host;
	names[1] = basename(service->path);
	selection->hosts = (string_vec){ &names[0], 1 };
	selection->programs = (string_vec){ &names[1], 1 };
}

static char *name_text(const struct service_name *name)
{
	const char *program = basename(name->path);
	struct buf text = {};

	buf_add_text(&text, "");
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		if (name->owner[field])
			buf_printf(&text, "%s%s", text.len ? "/" : "", name->owner[field]);
	if (*program)
		buf_printf(&text, text.len ? " (%s)" : "%s", program);
	return text.at;
}

/* flamelog is left out, as in the scan. So are tasks without a name, such as kernel threads. */
static uint32_t add_service(struct service_history *history, const struct row_filter *filter,
			    uint32_t task)
{
	struct service_name name = name_of_task(filter, task);
	autofree char *text = name_text(&name);
	autobuf struct buf key = {};

	if (!*text || streq(basename(name.path), "flamelog"))
		return NO_SERVICE;
	buf_printf(&key, "%s\n%s", filter->metadata->host, name.path);
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		buf_printf(&key, "\n%s", name.owner[field] ?: "");

	uint32_t number = dict_add_text(&history->keys, key.at);
	struct service *service = vec_grow_to(&history->list, number);

	if (service->name)
		return number;
	*service = (struct service){ must_strdup(filter->metadata->host), must_strdup(name.path),
				     .name = must_strdup(text) };
	for (int field = 0; field < ID_FIELD_COUNT; field++)
		service->owner[field] = name.owner[field] ? must_strdup(name.owner[field]) : NULL;
	return number;
}

static void add_recorded(struct service_history *history, const struct row_filter *filter)
{
	struct recorded_hours *hours = vec_grow_to(
		&history->hosts, dict_add_text(&history->host_names, filter->metadata->host));

	vec_grow_to(&hours->ns, history->hour_count);
	vec_each(whole, &filter->metadata->spans) {
		struct time_span span =
			span_overlap(*whole, history_span(history, 0, history->hour_count));

		for (int64_t length; span_length(span); span.start += length) {
			uint64_t *ns = &hours->ns.at[(span.start - history->start) / HOUR];

			length = MIN(span_length(span), HOUR - span.start % HOUR);
			*ns = MIN(*ns + length, (uint64_t)HOUR);
		}
	}
}

struct sum_key {
	uint32_t service, build, hour;
};

struct service_reader {
	struct service_history *history;
	struct dict sum_keys;
	u32_vec sum_numbers; /* Each key's place among its service's sums. */
};

static void add_sum(struct service_reader *reader, struct sum_key key, uint64_t ns)
{
	struct service *service = &reader->history->list.at[key.service];
	uint32_t number = profile_intern(&reader->sum_keys, key);

	if (number == reader->sum_numbers.len) {
		vec_push(&reader->sum_numbers, service->sums.len);
		vec_push(&service->sums, (struct service_sum){ key.hour, key.build });
	}
	service->sums.at[reader->sum_numbers.at[number]].ns += ns;
}

static void add_to_services(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct service_reader *reader = context;
	struct service_history *history = reader->history;
	const struct profile *profile = filter->profile;
	autovec VEC(struct sum_key) of_task = {};

	add_recorded(history, filter);
	for (uint32_t task = 0; task < dict_count(&profile->tasks); task++) {
		const struct module *program =
			profile_module(profile, profile_task(profile, task)->program);

		vec_push(&of_task,
			 (struct sum_key){
				 add_service(history, filter, task),
				 dict_add_text(&history->builds,
					       profile_string(profile, program->build_id)) });
	}
	vec_each(selected, rows) {
		struct sum_key key = *vec_grow_to(&of_task, selected->row->task);
		int64_t offset = row_filter_slice(filter, selected->row).start - history->start;

		key.hour = offset / HOUR;
		if (key.service != NO_SERVICE && offset >= 0 && key.hour < history->hour_count)
			add_sum(reader, key, selected->amount.weight);
	}
}

static int compare_numbers(const void *a, const void *b, void *context)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* A host may be set to record only a part of each hour, so it is judged by its own median. */
static void choose_least_recorded(struct recorded_hours *hours)
{
	autovec u64_vec recorded = {};

	vec_each(ns, &hours->ns)
		if (*ns)
			vec_push(&recorded, *ns);
	vec_sort(&recorded, compare_numbers, NULL);
	hours->least_ns = 1 + (recorded.len ? recorded.at[recorded.len / 2] / 2 : 0);
}

int service_history_read(const struct totals_request *request, struct service_history *history)
{
	struct time_span span = request->selection->span;
	struct service_reader reader = { history };
	const struct row_observer observer = { add_to_services, &reader, SERVICE_AGGREGATION,
					       .needs_owners = true };
	CLEANUP(totals_free) struct totals totals;

	*history = (struct service_history){ span.start, span_length(span) / HOUR };

	int error =
		totals_compute(&(struct totals_request){ request->selection, WEIGHT_CPU,
							 .show_progress = request->show_progress,
							 .observer = &observer },
			       &totals);

	vec_each(hours, &history->hosts)
		choose_least_recorded(hours);
	dict_free(&reader.sum_keys);
	vec_free(&reader.sum_numbers);
	return error;
}

void service_history_free(struct service_history *history)
{
	vec_each(service, &history->list) {
		free(service->host);
		free(service->path);
		for (int field = 0; field < ID_FIELD_COUNT; field++)
			free(service->owner[field]);
		free(service->name);
		vec_free(&service->sums);
	}
	vec_each(hours, &history->hosts)
		vec_free(&hours->ns);
	vec_free(&history->list);
	vec_free(&history->hosts);
	dict_free(&history->keys);
	dict_free(&history->builds);
	dict_free(&history->host_names);
}

struct service_hour *service_hours(const struct service_history *history,
				   const struct service *service)
{
	const struct recorded_hours *recorded = history_recorded(history, service->host);
	struct service_hour *hours = must_calloc(history->hour_count, sizeof(*hours));
	autofree uint64_t *most = must_calloc(history->hour_count, sizeof(*most));

	for (size_t hour = 0; hour < history->hour_count; hour++)
		hours[hour].cores = recorded->ns.at[hour] >= recorded->least_ns ? 0 : NAN;
	vec_each(sum, &service->sums) {
		const char *build = dict_key(&history->builds, sum->build);

		hours[sum->hour].cores += share_of(sum->ns, recorded->ns.at[sum->hour]);
		if (*build && sum->ns > most[sum->hour]) {
			most[sum->hour] = sum->ns;
			hours[sum->hour].build = build;
		}
	}
	return hours;
}
