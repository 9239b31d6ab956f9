/* Adds the kernel's accounting, which is stored as vitals, to the usage sums. */
#include "analysis/usage/usage_sums.h"
#include "base/text.h"

/* Says how the points of one series are used. It is decided once for each file. */
struct series_plan {
	bool is_used;
	enum vital vital;
	const char *subject_text;
	uint32_t subject;
	int counter;
	bool is_owner; /* The series is of the row's own cgroup, and not of one below it. */
	/* All of the subject is selected, so its accounted time is the answer. */
	bool is_selected;
};

static int counter_number(const struct metadata *metadata, const char *name)
{
	vec_each(counter, &metadata->counters)
		if (streq(counter->name, name))
			return (int)(counter - metadata->counters.at);
	return -1;
}

static void plan_cpu(struct usage_gatherer *gatherer, struct series_plan *plan)
{
	const struct table_request *request = gatherer->request;
	const char *text = plan->subject_text;
	size_t digits = strcspn(text, "/");

	plan->counter = plan->vital == VITAL_CPU_COUNTER && text[digits] &&
					!usage_is_of_some_samples(request)
				? counter_number(gatherer->filter.metadata, text + digits + 1)
				: -1;
	plan->is_used = (plan->vital <= VITAL_CPU_IDLE || plan->counter >= 0) &&
			selection_has_cpu(request->selection, strtoul(text, NULL, 10));
	plan->subject = usage_subject(gatherer, text, request->by == BY_CPU ? digits : 0);
}

static void plan_task(struct usage_gatherer *gatherer, struct series_plan *plan)
{
	const struct selection *selection = gatherer->request->selection;
	bool is_thread = gatherer->request->by == BY_THREAD;
	bool goes_by_samples = selection_picks_cgroups(selection) ||
			       selection_picks_samples(selection) ||
			       (selection->tids.len && !is_thread);
	char *rest;

	plan->subject = usage_subject(gatherer, plan->subject_text, strlen(plan->subject_text));

	const struct subject *subject = &gatherer->subjects.at[plan->subject];

	plan->is_used =
		selection_has_number(&selection->pids, strtoul(plan->subject_text, &rest, 10)) &&
		(!is_thread || selection_has_number(&selection->tids,
						    strtoul(rest + (*rest == '/'), NULL, 10))) &&
		(!goes_by_samples || subject->has_selected_sample);
	plan->is_selected = !subject->has_other_sample;
}

static void plan_cgroup(struct usage_gatherer *gatherer, struct series_plan *plan)
{
	const struct selection *selection = gatherer->request->selection;
	const struct owners *owners = &gatherer->filter.owners;
	enum grouping by = gatherer->request->by;
	const char *path = plan->subject_text;
	size_t length = by == BY_CGROUP
				? strlen(path)
				: owners_find(owners, path).path_length[grouping_owner_field(by)];
	autofree char *owner = must_asprintf("%.*s", (int)length, path);

	plan->subject = usage_subject(gatherer, path, length);
	plan->is_owner = !path[length];
	plan->is_selected = selection_has_cgroup(selection, owners, owner) &&
			    !selection_picks_samples(selection) && !selection->pids.len &&
			    !selection->tids.len;
	plan->is_used = length && (plan->is_selected ||
				   gatherer->subjects.at[plan->subject].has_selected_sample);
}

static struct series_plan plan_series(struct usage_gatherer *gatherer, enum vital vital,
				      const char *subject)
{
	struct series_plan plan = { .vital = vital, .subject_text = subject };
	enum vital_scope scope = vital_families[vital].scope;
	enum grouping by = gatherer->request->by;

	if (scope == OF_CPU && by <= BY_CPU)
		plan_cpu(gatherer, &plan);
	else if ((scope == OF_PROCESS && by == BY_PROCESS) ||
		 (scope == OF_THREAD && by == BY_THREAD))
		plan_task(gatherer, &plan);
	else if (vital >= VITAL_CGROUP_USAGE && vital <= VITAL_CGROUP_WORKING_SET &&
		 by >= BY_CGROUP)
		plan_cgroup(gatherer, &plan);
	/* A thread's vitals are treated as a process's. */
	if (scope == OF_THREAD)
		plan.vital = vital - VITAL_THREAD_USR + VITAL_PROCESS_USR;
	return plan;
}

/* Returns the CPU state that a task's or a cgroup's series measures, or -1 if it is not time. */
static int state_of(const struct series_plan *plan)
{
	if (plan->vital == VITAL_PROCESS_USR ||
	    (plan->vital == VITAL_CGROUP_USAGE && plan->is_owner))
		return VITAL_CPU_USR;
	return plan->vital == VITAL_PROCESS_SYS	    ? VITAL_CPU_SYS
	       : plan->vital == VITAL_PROCESS_GUEST ? VITAL_CPU_GUEST
						    : -1;
}

/*
 * Returns whether to use the samples instead of this point. If a period's edge cuts through the
 * point, only the samples know on which side the time was spent. They must be samples of time, and
 * cover all that the point covers.
 */
static bool is_left_to_samples(const struct usage_gatherer *gatherer,
			       const struct series_plan *plan, const struct point *point)
{
	const struct metadata *metadata = gatherer->filter.metadata;
	struct time_span part = periods_first_part(&gatherer->table->periods, point->span);

	return !plan->is_selected ||
	       (point->value && span_length(part) < span_length(point->span) &&
		metadata_samples_all_time(metadata) &&
		(plan->vital != VITAL_CGROUP_USAGE || streq(metadata->scope, "host")));
}

static void add_throttling(struct usage_gatherer *gatherer, const struct series_plan *plan,
			   uint32_t row, uint64_t count)
{
	uint32_t key[] = { row,
			   dict_add_text(&gatherer->table->periods.strings, plan->subject_text) };
	struct throttling *throttling = vec_grow_to(
		&gatherer->throttlings, profile_intern(&gatherer->throttling_keys, key));

	throttling->row = row;
	*(plan->vital == VITAL_CGROUP_PERIODS		  ? &throttling->periods
	  : plan->vital == VITAL_CGROUP_THROTTLED_PERIODS ? &throttling->throttled_periods
							  : &throttling->throttled_ns) += count;
}

static void add_other_part(struct usage_gatherer *gatherer, const struct series_plan *plan,
			   const struct point *point, struct time_span part)
{
	uint32_t row = usage_row_of(gatherer, plan->subject, part.start);
	struct usage_sum *sum = &gatherer->sums.at[row];
	uint64_t count = point_count_in(point, part), counters[METADATA_MAX_COUNTERS] = {};
	enum vital vital = plan->vital;

	if (vital <= VITAL_CPU_IDLE) {
		sum->accounted_ns[vital] += count;
	} else if (vital == VITAL_CPU_COUNTER) {
		counters[plan->counter] = count;
		counter_sums_add(&gatherer->table->counters, row, &(struct row){}, counters);
	} else if (vital == VITAL_PROCESS_WAIT && plan->is_selected) {
		sum->has_wait = true;
		sum->wait_ns += count;
	} else if (vital == VITAL_PROCESS_MIGRATIONS && plan->is_selected) {
		sum->migrations += count;
	} else if (vital == VITAL_PROCESS_NAME && part.end >= sum->listed_until) {
		sum->listed_until = part.end;
		sum->listed_name =
			dict_add_text(&gatherer->table->periods.strings,
				      vitals_string(&gatherer->profile.vitals, point->value));
	} else if (vital >= VITAL_CGROUP_PERIODS && vital <= VITAL_CGROUP_THROTTLED_TIME) {
		add_throttling(gatherer, plan, row, count);
	} else if (vital == VITAL_PROCESS_RESIDENT ||
		   (vital == VITAL_CGROUP_WORKING_SET && plan->is_owner)) {
		level_add(&sum->memory, &gatherer->profile.vitals, point, part);
	} else if ((vital == VITAL_CGROUP_REQUEST || vital == VITAL_CGROUP_LIMIT) &&
		   plan->is_owner) {
		level_add(vital == VITAL_CGROUP_LIMIT ? &sum->limit : &sum->request,
			  &gatherer->profile.vitals, point, part);
	}
}

static void add_cpu_time(struct usage_gatherer *gatherer, const struct series_plan *plan,
			 const struct point *point, int state)
{
	bool is_left = is_left_to_samples(gatherer, plan, point);

	vec_push(&gatherer->subjects.at[plan->subject].watched,
		 (struct watched_span){ point->span, is_left });
	periods_each_part(part, &gatherer->table->periods, point->span) {
		uint32_t row = usage_row_of(gatherer, plan->subject, part.start);
		struct usage_sum *sum = &gatherer->sums.at[row];
		uint64_t used = is_left ? 0 : point_count_in(point, part);

		sum->has_time |= !is_left || metadata_samples_all_time(gatherer->filter.metadata);
		sum->is_partly_selected |= !plan->is_selected;
		sum->accounted_ns[state] += used;
		sum->watched_cpu_ns += used;
		sum->watched_ns += state == VITAL_CPU_USR ? span_length(part) : 0;
		if (plan->vital == VITAL_CGROUP_USAGE)
			usage_set_owner(gatherer, row, plan->subject_text);
	}
}

void usage_add_points(struct usage_gatherer *gatherer)
{
	const struct vitals *vitals = &gatherer->profile.vitals;
	autovec u32_vec vital_of_series = vitals_identify(vitals);
	autovec VEC(struct series_plan) plans = {};

	for (uint32_t series = 0; series < vital_of_series.len; series++)
		vec_push(
			&plans,
			plan_series(gatherer, vital_of_series.at[series],
				    vitals_string(vitals, vitals_series(vitals, series)->subject)));
	vec_each(point, &vitals->points) {
		const struct series_plan *plan = vec_grow_to(&plans, point->series);

		if (!plan->is_used)
			continue;
		if (state_of(plan) >= 0) {
			add_cpu_time(gatherer, plan, point, state_of(plan));
			continue;
		}
		periods_each_part(part, &gatherer->table->periods, point->span)
			add_other_part(gatherer, plan, point, part);
	}
}
