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

static void add_to_health(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct gatherer *gatherer = context;
	struct health *health = gatherer->health;
	const struct profile *profile = filter->profile;
	autovec VEC(struct pod_use) of_task = {};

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
			&recent, .observer = &(struct row_observer){ add_to_health, &gatherer,
								     NO_AGGREGATION,
								     .needs_owners = true } },
		&health->totals);
	health->recorded_ns = coverage_time_in(&health->totals.coverage, ALL_TIME);
	keep_busiest_pods(health);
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
}
