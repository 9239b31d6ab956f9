#include "analysis/usage/health.h"

#include "analysis/locks/spinning.h"
#include "base/clock.h"

/* Figures older than this are not reported, because a scraper would take them for current. */
#define STALE_AFTER (3 * MINUTE)

struct gatherer {
	struct health *health;
	struct stack_classifier classifier;
	u32_vec verdicts;
};

static void add_to_pod(struct health *health, struct cgroup_owner owner, struct pod_use use)
{
	if (!owner.of[ID_POD])
		return;

	autobuf struct buf key = {};

	buf_printf(&key, "%s%c%s", owner.of[ID_NAMESPACE] ?: "", '\0', owner.of[ID_POD]);

	struct pod_use *pod =
		vec_grow_to(&health->pods, dict_add(&health->pod_names, key.at, key.len));

	pod->cpu_ns += use.cpu_ns;
	pod->spin_ns += use.spin_ns;
}

static void add_to_services(struct health *health, const struct row_filter *filter,
			    const selected_rows *rows)
{
	bool is_wait = metadata_is_of_waits(filter->metadata);

	service_table_enter_file(&health->service_names);
	vec_each(selected, rows) {
		struct service_use *use =
			vec_grow_to(&health->services,
				    service_of_row(&health->service_names, filter, selected->row));
		uint64_t time = selected->amount.weight;

		if (!is_wait) {
			use->cpu_ns += time;
			continue;
		}

		enum wait_state state =
			wait_leaf_of_stack(filter->profile,
					   profile_stack(filter->profile, selected->row->stack))
				.state;

		use->blocked_ns += state != WAIT_IDLE ? time : 0;
		use->throttled_ns += state == WAIT_THROTTLED ? time : 0;
	}
}

static void add_to_health(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct gatherer *gatherer = context;
	struct health *health = gatherer->health;
	const struct profile *profile = filter->profile;
	autovec VEC(struct pod_use) of_task = {};

	add_to_services(health, filter, rows);
	if (metadata_is_of_waits(filter->metadata)) {
		vec_each(span, &filter->metadata->spans)
			health->waits_recorded_ns += span_length(*span);
		return;
	}
	vec_each(selected, rows) {
		uint32_t stack = selected->row->stack;
		uint64_t time = selected->amount.weight;
		struct pod_use *use = vec_grow_to(&of_task, selected->row->task);
		bool spins = spin_kind_is_spinning(spin_kind_in(
			filter->metadata, stack_traits_of(&gatherer->classifier, profile, stack)));

		health->work_ns[work_of_stack(profile, stack, &gatherer->verdicts)] += time;
		health->spin_ns += spins ? time : 0;
		use->cpu_ns += time;
		use->spin_ns += spins ? time : 0;
	}
	vec_each(use, &of_task)
		add_to_pod(health,
			   owners_find_of_task(&filter->owners, profile,
					       profile_task(profile, use - of_task.at)),
			   *use);
}

static int compare_pods(const void *a, const void *b, void *context)
{
	const struct pod_use *left = a, *right = b;

	return COMPARE(right->cpu_ns, left->cpu_ns) ?: strcmp(left->name, right->name);
}

static void keep_busiest_pods(struct health *health)
{
	struct pod_use others = { "", "" };

	vec_each(pod, &health->pods) {
		pod->namespace = dict_key(&health->pod_names, pod - health->pods.at);
		pod->name = pod->namespace + strlen(pod->namespace) + 1;
	}
	vec_sort(&health->pods, compare_pods, NULL);
	if (health->pods.len <= MAX_PODS_IN_HEALTH)
		return;
	for (; health->pods.len > MAX_PODS_IN_HEALTH; health->pods.len--) {
		others.cpu_ns += vec_last(&health->pods).cpu_ns;
		others.spin_ns += vec_last(&health->pods).spin_ns;
	}
	vec_push(&health->pods, others);
}

static int compare_services(const void *a, const void *b, void *context)
{
	const struct service_use *left = a, *right = b;

	return COMPARE(right->cpu_ns + right->blocked_ns, left->cpu_ns + left->blocked_ns)
		       ?: strcmp(left->name, right->name);
}

static void keep_busiest_services(struct health *health)
{
	struct service_use others = { "" };

	vec_each(service, &health->services)
		service->name =
			service_table_name(&health->service_names, service - health->services.at);
	vec_sort(&health->services, compare_services, NULL);
	if (health->services.len <= MAX_SERVICES_IN_HEALTH)
		return;
	for (; health->services.len > MAX_SERVICES_IN_HEALTH; health->services.len--) {
		others.cpu_ns += vec_last(&health->services).cpu_ns;
		others.blocked_ns += vec_last(&health->services).blocked_ns;
		others.throttled_ns += vec_last(&health->services).throttled_ns;
	}
	vec_push(&health->services, others);
}

int health_compute(const struct selection *selection, struct health *health)
{
	struct gatherer gatherer = { health };
	/* Ignore minutes from the future, or one wrong clock would stay the newest for ever. */
	struct selection recent = { selection->dirs,
				    { 0, clock_read(CLOCK_REALTIME) + HOUR },
				    .clickhouse = selection->clickhouse };
	const char *host = health->newest.host;

	*health = (struct health){};

	int error = source_find_newest(&recent, &health->newest);

	if (error || !health->newest.spans.len)
		return error;
	health->last_drain = vec_last(&health->newest.spans).end;
	if (clock_read(CLOCK_REALTIME) - health->last_drain > STALE_AFTER)
		return 0;
	recent.span.start = health->newest.minute - MINUTE;
	recent.hosts = (string_vec){ &host, 1 };
	error = totals_compute(
		&(struct totals_request){
			&recent,
			.observer = &(struct row_observer){ add_to_health, &gatherer,
							    NO_AGGREGATION, .needs_owners = true,
							    .takes_waits = true } },
		&health->totals);
	health->recorded_ns = coverage_time_in(&health->totals.coverage, ALL_TIME);
	keep_busiest_pods(health);
	keep_busiest_services(health);
	stack_classifier_free(&gatherer.classifier);
	vec_free(&gatherer.verdicts);
	return error;
}

void health_free(struct health *health)
{
	metadata_free(&health->newest);
	totals_free(&health->totals);
	vec_free(&health->pods);
	dict_free(&health->pod_names);
	vec_free(&health->services);
	service_table_free(&health->service_names);
}
