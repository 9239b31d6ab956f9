#include "record/perf/counters.h"

#include <errno.h>

#include "base/log.h"
#include "bpf/abi/sampler.h"
#include "model/ratios.h"
#include "record/kernel/btf.h"

#define HARDWARE_DEFAULTS "cycles,instructions,cache-misses,branch-misses"
#define SOFTWARE_DEFAULTS "page-faults,context-switches"

int counters_parse(const char *flag, const char *list, size_t limit, event_vec *counters)
{
	int error = events_parse(flag, list, counters);

	if (error)
		return error;
	vec_each(counter, counters)
		if (counter->class == CLASS_TRACEPOINT || counter->precision)
			return fail(EINVAL, "%s: %s can only be sampled, with `flamelog record -e`",
				    flag, counter->name);
	return counters->len > limit ? fail(E2BIG, "%s takes at most %zu counters", flag, limit)
				     : 0;
}

/* Without the task iterator, the counts of threads that are seldom sampled would be missing. */
static const char *why_not_recorded(const struct event *counter)
{
	return pmu_why_not_counted(counter)
		       ?: kernel_has_btf() ? NULL
					   : "the kernel has no BTF of its own";
}

static int add_countable(const char *list, bool warns, event_vec *counters,
			 struct metadata *metadata)
{
	autovec event_vec wanted = {};
	int error = counters_parse("--counters", list, MAX_COUNTERS, &wanted);

	vec_each(counter, &wanted) {
		const char *why_not = error ? NULL : why_not_recorded(counter);

		if (!why_not) {
			vec_push(counters, *counter);
			continue;
		}
		metadata_add_uncounted(metadata, counter->name, why_not);
		if (warns)
			log_warning("this host cannot count %s, so it is left out: %s",
				    counter->name, why_not);
	}
	return error;
}

int counters_choose(const char *list, event_vec *counters, struct metadata *metadata)
{
	int error = add_countable(list ?: HARDWARE_DEFAULTS, list, counters, metadata);

	return error || list || counters->len
		       ? error
		       : add_countable(SOFTWARE_DEFAULTS, false, counters, metadata);
}

uint8_t counter_source(const struct event *counter)
{
	static const uint8_t sources[PERF_COUNT_SW_MAX] = {
		[PERF_COUNT_SW_PAGE_FAULTS] = KEPT_MINOR_FAULTS | KEPT_MAJOR_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MIN] = KEPT_MINOR_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = KEPT_MAJOR_FAULTS,
		[PERF_COUNT_SW_CONTEXT_SWITCHES] = KEPT_SWITCHES,
		[PERF_COUNT_SW_CPU_MIGRATIONS] = KEPT_MIGRATIONS,
	};

	return counter->class == CLASS_SOFTWARE && !counter->exclude_user &&
			       !counter->exclude_kernel
		       ? sources[counter->config]
		       : 0;
}

static bool form_a_ratio(const struct event *a, const struct event *b)
{
	for (size_t i = 0; i < RATIO_COUNT; i++)
		if (ratio_is_of(&ratios[i], a->name, b->name) ||
		    ratio_is_of(&ratios[i], b->name, a->name))
			return true;
	return false;
}

/*
 * When counters are multiplexed on the PMU, those of a group run together or not at all. Only pairs
 * are grouped, since a group that is too large for the PMU never runs.
 */
void counters_open(const event_vec *counters, const struct perf_event_attr *settings,
		   struct perf_target target, uint32_t left_out, int *fds)
{
	autofree bool *is_paired = must_calloc(counters->len + 1, sizeof(bool));

	for (size_t i = 0; i < counters->len; i++) {
		struct perf_event_attr attributes = perf_attributes(&counters->at[i]);
		struct perf_target in_group = target;
		size_t partner = 0;

		fds[i] = -1;
		if (left_out >> i & 1)
			continue;
		attributes.disabled = settings->disabled;
		attributes.inherit = settings->inherit;
		attributes.enable_on_exec = settings->enable_on_exec;
		while (partner < i && (is_paired[partner] || fds[partner] < 0 ||
				       !form_a_ratio(&counters->at[partner], &counters->at[i])))
			partner++;
		in_group.leader = partner < i ? fds[partner] : -1;
		fds[i] = partner < i ? perf_open(attributes, in_group) : -1;
		is_paired[i] = fds[i] >= 0;
		is_paired[partner] |= is_paired[i];
		if (!is_paired[i])
			fds[i] = perf_open(attributes, target);
	}
}
