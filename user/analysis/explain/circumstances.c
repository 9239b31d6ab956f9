#include "analysis/explain/circumstances.h"

#include "base/text.h"
#include "model/cgroup_name.h"

#define BEFORE (30 * SECOND)
#define AFTER (15 * SECOND)
#define LONGEST_LOOK MINUTE
/* What first ran this soon after the start of the look, or last so near its end, was there anyway.
 */
#define EDGE (5 * SECOND)
/* A cgroup that has had no limit among its vitals for this long has none. */
#define TWO_DRAINS (10 * SECOND)
#define OVERLAP (2 * SECOND)
/* With fewer samples, a process may only have been missed. */
#define LEAST_SAMPLES 10
#define MAX_OF_A_KIND 2

/* When something was seen to run: a process, a build of a program, or a pod. */
struct life {
	struct time_span span;
	uint64_t samples;
};

/* Each key is a name, a newline and an ID. */
struct lives {
	struct dict keys;
	VEC(struct life) all;
};

struct limit {
	uint32_t cgroup;
	struct time_span span;
	uint64_t millicores;
};

struct look {
	const struct details *details;
	struct circumstances *found;
	struct time_span recorded;
	struct service_table services;
	struct lives processes, builds, pods;
	struct dict cgroups; /* The service's, and their ancestors. */
	VEC(struct time_span) cgroup_lives;
	VEC(struct limit) limits;
};

static void note_life(struct lives *lives, const char *name, const char *id, struct life more)
{
	autofree char *key = must_asprintf("%s\n%s", name, id);
	struct life *life = vec_grow_to(&lives->all, dict_add_text(&lives->keys, key));

	span_include(&life->span, more.span);
	life->samples += more.samples;
}

static const char *id_of(const struct lives *lives, const struct life *life)
{
	return strrchr(dict_key(&lives->keys, life - lives->all.at), '\n') + 1;
}

static char *name_of(const struct lives *lives, const struct life *life)
{
	const char *key = dict_key(&lives->keys, life - lives->all.at);

	return must_asprintf("%.*s", (int)(id_of(lives, life) - 1 - key), key);
}

static bool share_name(const struct lives *lives, const struct life *a, const struct life *b)
{
	autofree char *first = name_of(lives, a), *second = name_of(lives, b);

	return streq(first, second);
}

static void note_task(struct look *look, const struct row_filter *filter, const struct task *task,
		      struct life life)
{
	const struct profile *profile = filter->profile;
	const struct module *program = profile_module(profile, task->program);
	const char *name = basename(profile_string(profile, program->path));
	const char *pod = owners_find_of_task(&filter->owners, profile, task).of[ID_POD];
	autofree char *pid = must_asprintf("%u", task->pid),
		      *cgroup = must_strdup(profile_string(profile, task->cgroup));

	if (*name && task->pid)
		note_life(&look->processes, name, pid, life);
	if (*profile_string(profile, program->build_id))
		note_life(&look->builds, name, profile_string(profile, program->build_id), life);
	if (pod)
		note_life(&look->pods, pod, "", life);
	do
		span_include(
			vec_grow_to(&look->cgroup_lives, dict_add_text(&look->cgroups, cgroup)),
			life.span);
	while (cgroup_name_ascend(cgroup));
}

static void note_throttling(struct look *look, enum vital vital, const struct point *point)
{
	struct circumstances *found = look->found;
	struct time_span window = look->details->episode.window;

	if (2 * span_length(span_overlap(point->span, window)) <
	    MIN(span_length(point->span), span_length(window)))
		return;
	if (vital == VITAL_CGROUP_LIMIT)
		found->limit_cores = (double)point->value / 1000;
	found->periods += vital == VITAL_CGROUP_PERIODS ? (double)point->value : 0;
	found->throttled_periods +=
		vital == VITAL_CGROUP_THROTTLED_PERIODS ? (double)point->value : 0;
}

static void note_vitals(struct look *look, const struct vitals *vitals, struct time_span span)
{
	autovec u32_vec vital_of = vitals_identify(vitals);

	vec_each(point, &vitals->points) {
		enum vital vital = *vec_grow_to(&vital_of, point->series);
		const char *subject =
			vitals_string(vitals, vitals_series(vitals, point->series)->subject);

		if (!spans_meet(point->span, span))
			continue;
		if (vital == VITAL_MEMORY_RECLAIM && point->value && streq(subject, "oom_kill"))
			vec_push(&look->found->list,
				 (struct circumstance){ CIRCUMSTANCE_OOM_KILL, point->span.end });
		if (vital_families[vital].scope != OF_CGROUP)
			continue;
		if (streq(subject, look->details->episode.subject))
			note_throttling(look, vital, point);

		uint32_t cgroup = dict_find_text(&look->cgroups, subject);

		if (cgroup != DICT_MISSING && vital == VITAL_CGROUP_LIMIT)
			vec_push(&look->limits,
				 (struct limit){ cgroup, point->span, point->value });
	}
}

static void add_to_look(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct look *look = context;
	const char *service = look->details->service ?: "";
	autovec VEC(struct life) of_task = {};

	service_table_enter_file(&look->services);
	vec_each(span, &filter->metadata->spans)
		span_include(&look->recorded, span_overlap(*span, filter->selection->span));
	vec_each(selected, rows) {
		if (!streq(service_table_name(
				   &look->services,
				   service_of_row(&look->services, filter, selected->row)),
			   service))
			continue;

		struct life *life = vec_grow_to(&of_task, selected->row->task);

		span_include(&life->span, row_filter_slice(filter, selected->row));
		life->samples += selected->amount.samples;
	}
	vec_each(life, &of_task)
		if (life->samples)
			note_task(look, filter, profile_task(filter->profile, life - of_task.at),
				  *life);
	note_vitals(look, &filter->profile->vitals, filter->selection->span);
}

static bool is_new(const struct look *look, const struct life *life)
{
	return life->samples >= LEAST_SAMPLES && life->span.start > look->recorded.start + EDGE;
}

/* Returns the heaviest of the same name that was there at the start, or NULL. */
static const struct life *forerunner_of(const struct look *look, const struct lives *lives,
					const struct life *life)
{
	const struct life *found = NULL;

	vec_each(other, &lives->all)
		if (other->samples >= LEAST_SAMPLES && !is_new(look, other) &&
		    (!found || other->samples > found->samples) && share_name(lives, life, other))
			found = other;
	return found;
}

static void add_succession(struct look *look, enum circumstance_kind kind,
			   const struct lives *lives, const struct life *before,
			   const struct life *after)
{
	vec_push(&look->found->list,
		 (struct circumstance){ kind, after->span.start, name_of(lives, after),
					before ? must_strdup(id_of(lives, before)) : NULL,
					before ? must_strdup(id_of(lives, after)) : NULL });
}

/* A server with a process for each client keeps running while those come and go. */
static bool has_survivor(const struct look *look, const struct life *life)
{
	vec_each(other, &look->processes.all)
		if (other->samples >= LEAST_SAMPLES && !is_new(look, other) &&
		    other->span.end >= look->recorded.end - EDGE &&
		    share_name(&look->processes, life, other))
			return true;
	return false;
}

/* A new process beside the old one is a worker or a child, and no restart. */
static void find_restart(struct look *look)
{
	const struct lives *processes = &look->processes;
	const struct life *first = NULL, *replaced = NULL;

	vec_each(life, &processes->all) {
		const struct life *old =
			is_new(look, life) ? forerunner_of(look, processes, life) : NULL;

		if (old && old->span.end <= life->span.start + OVERLAP &&
		    !has_survivor(look, life) && (!first || life->span.start < first->span.start)) {
			first = life;
			replaced = old;
		}
	}
	if (first)
		add_succession(look, CIRCUMSTANCE_RESTART, processes, replaced, first);
}

static void find_deploys(struct look *look)
{
	vec_each(build, &look->builds.all) {
		const struct life *old =
			is_new(look, build) ? forerunner_of(look, &look->builds, build) : NULL;

		if (old)
			add_succession(look, CIRCUMSTANCE_NEW_BUILD, &look->builds, old, build);
	}
	vec_each(pod, &look->pods.all)
		if (is_new(look, pod))
			add_succession(look, CIRCUMSTANCE_NEW_POD, &look->pods, NULL, pod);
}

static int compare_limits(const void *a, const void *b, void *context)
{
	const struct limit *left = a, *right = b;

	return COMPARE(left->cgroup, right->cgroup) ?: COMPARE(left->span.start, right->span.start);
}

static char *limit_text(uint64_t millicores)
{
	return millicores ? must_asprintf("%lum", millicores) : must_strdup("none");
}

static void add_limit(struct look *look, uint32_t cgroup, int64_t time, uint64_t before,
		      uint64_t after)
{
	vec_push(&look->found->list,
		 (struct circumstance){ CIRCUMSTANCE_LIMIT, time,
					must_strdup(dict_key(&look->cgroups, cgroup)),
					limit_text(before), limit_text(after) });
}

static void find_new_limits(struct look *look)
{
	vec_sort(&look->limits, compare_limits, NULL);
	vec_each(limit, &look->limits) {
		struct time_span life = look->cgroup_lives.at[limit->cgroup];
		bool is_first = limit == look->limits.at || limit[-1].cgroup != limit->cgroup;
		bool is_last =
			limit == &vec_last(&look->limits) || limit[1].cgroup != limit->cgroup;

		if (is_first ? limit->span.start > life.start + TWO_DRAINS
			     : limit[-1].millicores != limit->millicores)
			add_limit(look, limit->cgroup, limit->span.end,
				  is_first ? 0 : limit[-1].millicores, limit->millicores);
		if (is_last && limit->span.end + TWO_DRAINS < life.end)
			add_limit(look, limit->cgroup, limit->span.end + span_length(limit->span),
				  limit->millicores, 0);
	}
}

static int compare_times(const void *a, const void *b, void *context)
{
	const struct circumstance *left = a, *right = b;

	return COMPARE(left->time, right->time) ?: COMPARE(left->kind, right->kind);
}

static void circumstance_free(struct circumstance *circumstance)
{
	free(circumstance->name);
	free(circumstance->before);
	free(circumstance->after);
}

static void keep_first(struct circumstances *found)
{
	size_t counts[CIRCUMSTANCE_KIND_COUNT] = {}, kept = 0;

	vec_sort(&found->list, compare_times, NULL);
	vec_each(each, &found->list) {
		if (counts[each->kind]++ < MAX_OF_A_KIND)
			found->list.at[kept++] = *each;
		else
			circumstance_free(each);
	}
	found->list.len = kept;
}

static void lives_free(struct lives *lives)
{
	dict_free(&lives->keys);
	vec_free(&lives->all);
}

int circumstances_find(const struct totals_request *request, const struct details *details,
		       struct circumstances *found)
{
	struct time_span window = details->episode.window;
	struct selection selection = *request->selection;
	const char *host = details->episode.host->name;
	struct look look = { details, found };
	const struct row_observer observer = {
		add_to_look, &look, { 0, DIM_FILE | DIM_OWNER | DIM_PID }, .needs_owners = true
	};
	CLEANUP(totals_free) struct totals totals = {};

	*found = (struct circumstances){};
	/* Sums have neither PIDs nor seconds. */
	if (details->times.grain)
		return 0;
	selection.hosts = (string_vec){ &host, 1 };
	selection.span = (struct time_span){ MAX(window.start - BEFORE, 0),
					     MIN(window.end + AFTER, window.start + LONGEST_LOOK) };

	int error = totals_compute(
		&(struct totals_request){ &selection, WEIGHT_CPU, .observer = &observer }, &totals);

	find_restart(&look);
	find_deploys(&look);
	find_new_limits(&look);
	keep_first(found);
	service_table_free(&look.services);
	lives_free(&look.processes);
	lives_free(&look.builds);
	lives_free(&look.pods);
	dict_free(&look.cgroups);
	vec_free(&look.cgroup_lives);
	vec_free(&look.limits);
	return error;
}

void circumstances_free(struct circumstances *found)
{
	vec_each(each, &found->list)
		circumstance_free(each);
	vec_free(&found->list);
}
