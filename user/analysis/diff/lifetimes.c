#include "analysis/diff/lifetimes.h"

static struct time_span lengthen(struct time_span lifetime, struct time_span more)
{
	return lifetime.end ? span_around(lifetime, more) : more;
}

static uint32_t replica_of(struct lifetimes *lifetimes, const struct row_filter *filter,
			   const struct task *task)
{
	const struct profile *profile = filter->profile;
	struct cgroup_owner owner = owners_find_of_task(&filter->owners, profile, task);
	const char *id = owner.of[ID_POD_UID] ?: owner.of[ID_CONTAINER_ID];

	id = id ?: owner.of[ID_VM_ID];

	autofree char *key =
		must_asprintf("%s %s %u", filter->metadata->host, id ?: "", id ? 0 : task->pid);

	dict_add_text(
		&lifetimes->programs,
		basename(profile_string(profile, profile_module(profile, task->program)->path)));
	return dict_add_text(&lifetimes->replica_names, key);
}

static void extend_lifetimes(void *context, const struct row_filter *filter, selected_rows *rows)
{
	struct lifetimes *lifetimes = context;
	uint32_t number = dict_add_text(&lifetimes->host_names, filter->metadata->host);
	struct host_lifetime *host = vec_grow_to(&lifetimes->hosts, number);
	autovec u32_vec of_task = {}; /* Caches each task's replica plus one. */

	vec_each(span, &filter->metadata->spans)
		host->recorded_ns += span_length(span_overlap(*span, filter->selection->span));
	vec_each(selected, rows) {
		uint32_t task = selected->row->task, *known = vec_grow_to(&of_task, task);
		struct time_span slice = row_filter_slice(filter, selected->row);

		amount_add(&host->amount, selected->amount);
		if (!lifetimes->has_spans)
			continue;
		if (!*known)
			*known = 1 +
				 replica_of(lifetimes, filter, profile_task(filter->profile, task));

		struct replica_lifetime *replica = vec_grow_to(&lifetimes->replicas, *known - 1);

		*replica = (struct replica_lifetime){ number, lengthen(replica->lifetime, slice) };
		host->lifetime = lengthen(host->lifetime, slice);
	}
}

int lifetimes_compute(const struct totals_request *request, bool with_spans,
		      struct lifetimes *lifetimes)
{
	unsigned dimensions = DIM_HOST | (with_spans ? DIM_OWNER | DIM_PID | DIM_LIFETIME : 0);
	const struct row_observer observer = { extend_lifetimes,
					       lifetimes,
					       { ANY_TIME, dimensions, STACK_WORK },
					       .needs_owners = with_spans };
	struct totals_request own = *request;

	*lifetimes = (struct lifetimes){ with_spans };
	own.observer = &observer;

	int error = totals_compute(&own, &lifetimes->totals);

	vec_each(replica, &lifetimes->replicas)
		vec_grow_to(&lifetimes->hosts, replica->host)->replica_ns +=
			(double)coverage_time_in(&lifetimes->totals.coverage, replica->lifetime);
	return error;
}

void lifetimes_free(struct lifetimes *lifetimes)
{
	dict_free(&lifetimes->replica_names);
	dict_free(&lifetimes->host_names);
	dict_free(&lifetimes->programs);
	vec_free(&lifetimes->replicas);
	vec_free(&lifetimes->hosts);
	totals_free(&lifetimes->totals);
}

double lifetimes_of_selection(const struct lifetimes *lifetimes)
{
	struct time_span whole = { INT64_MAX, 0 };

	vec_each(replica, &lifetimes->replicas)
		whole = span_around(whole, replica->lifetime);
	return (double)coverage_time_in(&lifetimes->totals.coverage, whole);
}

double lifetimes_of_host(const struct lifetimes *lifetimes, const struct host_lifetime *host)
{
	int64_t lifetime = lifetimes->has_spans
				   ? coverage_time_in(&lifetimes->totals.coverage, host->lifetime)
				   : INT64_MAX;

	return host->amount.samples ? (double)MIN(host->recorded_ns, lifetime) : 0;
}
