#include "record/loop/governor.h"

#include <errno.h>
#include <malloc.h>

#include "base/clock.h"
#include "base/log.h"

/* The memory that is set aside for naming a drain's samples and merging a minute. */
#define WORKING_BYTES (UINT64_C(8) << 20)

int governor_init(struct governor *governor, struct objects *objects,
		  const struct kernel_names *kernel, const struct source_needs *needs)
{
	struct budget_limits limits = objects->options->budget;

	*governor = (struct governor){ objects, kernel, .map_bytes = own_bpf_bytes() };
	budget_init(&governor->budget, limits, needs->rate);
	if (!needs->can_slow)
		governor->budget.least_rate = governor->budget.wanted_rate;
	if (!limits.memory_bytes)
		return 0;

	uint64_t rest = own_resident_bytes() + governor->map_bytes + WORKING_BYTES;

	if (limits.memory_bytes < rest + MIN_CACHE_BYTES)
		return fail(ERANGE,
			    "--max-memory must be at least %luM here. A lower -F or a shorter "
			    "--drain makes the maps smaller",
			    ((rest + MIN_CACHE_BYTES) >> 20) + 2);
	objects_set_room(objects, limits.memory_bytes - rest);
	return 0;
}

void governor_start(struct governor *governor)
{
	governor->last_cpu = own_cpu_time(helper_pid(governor->objects->helper));
	governor->trimmed_at = monotonic_now();
}

void governor_tidy(struct governor *governor)
{
	/* Otherwise every page of a mapped index that was ever read would stay resident. */
	objects_release_indexes(governor->objects);
	index_release_memory(governor->kernel->index);
	/*
	 * Without a limit the heap is trimmed seldom, since the next drain would fault it back in.
	 */
	if (!governor->budget.limits.memory_bytes &&
	    monotonic_now() - governor->trimmed_at < MINUTE)
		return;
	governor->trimmed_at = monotonic_now();
	malloc_trim(0);
}

static struct spending measure(struct governor *governor, struct batch *batch)
{
	struct objects *objects = governor->objects;
	struct cpu_cost last = governor->last_cpu, now = own_cpu_time(helper_pid(objects->helper));

	/* A helper that was started again counts from zero. */
	if (now.helper != last.helper)
		last.helper_ns = 0;

	struct spending spent = {
		.length_ns = span_length(batch->drain.span),
		.all_cpus_ns = span_length(batch->drain.span) * sysconf(_SC_NPROCESSORS_ONLN),
		.cpu_ns = now.recorder_ns - last.recorder_ns,
		.helper_cpu_ns = now.helper_ns - MIN(now.helper_ns, last.helper_ns),
		.cache_bytes = objects->tables.bytes + objects->stacks.bytes +
			       objects->places.registry.bytes,
	};

	governor->last_cpu = (struct cpu_cost){ now.recorder_ns,
						last.helper_ns + spent.helper_cpu_ns, now.helper };
	batch->drain.cost =
		(struct own_cost){ spent.cpu_ns + spent.helper_cpu_ns, own_resident_bytes() };
	spent.memory_bytes =
		batch->drain.cost.resident_bytes + governor->map_bytes + objects->tables.bytes;
	vec_each(gathered, &batch->of_sources)
		vec_each(tally, &gathered->samples.tallies)
			spent.cpu_ns += tally->of_all_cpus.spent_ns;
	return spent;
}

void governor_account(struct governor *governor, struct batch *batch)
{
	struct budget *budget = &governor->budget;
	bool was_lowered = budget_note(budget);
	struct spending spent = measure(governor, batch);

	batch->drain.budget_notes[0] = governor->rate_note;
	governor->rate_note = budget_note(budget);
	if (objects_take_shortage(governor->objects) && budget->limits.memory_bytes)
		batch->drain.budget_notes[1] =
			"unwind tables or stacks were evicted or left out to keep within "
			"--max-memory";
	budget_charge(budget, &spent);
	objects_set_room(governor->objects, MAX(budget->cache_room, MIN_CACHE_BYTES));
	if (budget_note(budget) && !was_lowered)
		log_warning("%s", budget_note(budget));
	else if (was_lowered && !budget_note(budget))
		log_info("sampling at the full rate again");
}
