#include "record/loop/budget.h"

#include <math.h>

#include "base/clock.h"

/*
 * The rate is set only after this many drains and this much time. One drain's cost says little, and
 * each change loses half a sample on each CPU.
 */
#define WINDOW_DRAINS 3
#define WINDOW_TIME SECOND
/*
 * A new rate aims to use AIM of the budget. It is raised only when less than RAISE_BELOW is used.
 */
#define AIM 0.8
#define RAISE_BELOW 0.6
/* Indexing comes in bursts that a lower rate would not shorten, so this much a day is free. */
#define HELPER_CREDIT ((double)MINUTE)

void budget_init(struct budget *budget, struct budget_limits limits, uint64_t wanted_rate)
{
	*budget = (struct budget){ .limits = limits,
				   .wanted_rate = wanted_rate,
				   .least_rate = MIN_BUDGET_RATE,
				   .cpu_rate = wanted_rate,
				   .memory_rate = wanted_rate,
				   .cache_room = UINT64_MAX,
				   .helper_credit_ns = HELPER_CREDIT };
}

static uint64_t scaled_rate(const struct budget *budget, uint64_t rate, double factor)
{
	return MIN(MAX((uint64_t)((double)rate * factor), budget->least_rate), budget->wanted_rate);
}

/* Returns the part of the helper's CPU time that its credit does not cover. */
static uint64_t charge_helper(struct budget *budget, const struct spending *spent)
{
	double earned = HELPER_CREDIT * (double)spent->length_ns / DAY;
	double left = fmin(budget->helper_credit_ns + earned, HELPER_CREDIT) -
		      (double)spent->helper_cpu_ns;

	budget->helper_credit_ns = fmax(left, 0);
	return (uint64_t)fmax(-left, 0);
}

static void set_rates(struct budget *budget)
{
	const struct spending *window = &budget->window;
	uint64_t rate = budget_rate(budget);

	if (budget->limits.cpu_share) {
		double used = (double)window->cpu_ns /
			      (budget->limits.cpu_share * (double)window->all_cpus_ns);

		if (used > 1)
			budget->cpu_rate = scaled_rate(budget, rate, AIM / used);
		else if (used < RAISE_BELOW)
			budget->cpu_rate = MAX(budget->cpu_rate,
					       scaled_rate(budget, rate, fmin(AIM / used, 2)));
	}
	/* Memory that is not cache is mostly samples, so a lower rate makes room for caches. */
	if (budget->cache_room < MIN_CACHE_BYTES)
		budget->memory_rate = scaled_rate(budget, rate, 0.5);
	else if (budget->cache_room > 2 * MIN_CACHE_BYTES)
		budget->memory_rate = scaled_rate(budget, budget->memory_rate, 2);
}

void budget_charge(struct budget *budget, const struct spending *spent)
{
	struct spending *window = &budget->window;
	uint64_t limit = budget->limits.memory_bytes;
	uint64_t rest = spent->memory_bytes - MIN(spent->memory_bytes, spent->cache_bytes);

	if (limit)
		budget->cache_room = limit - MIN(limit, rest);

	uint64_t cpu_ns = spent->cpu_ns + charge_helper(budget, spent);

	/* The drain after a decision was still sampled at the old rate. */
	if (budget->has_just_changed) {
		budget->has_just_changed = false;
		return;
	}
	window->cpu_ns += cpu_ns;
	window->all_cpus_ns += spent->all_cpus_ns;
	window->length_ns += spent->length_ns;
	if (++budget->drains < WINDOW_DRAINS || window->length_ns < WINDOW_TIME)
		return;

	uint64_t old_rate = budget_rate(budget);

	set_rates(budget);
	budget->has_just_changed = budget_rate(budget) != old_rate;
	budget->drains = 0;
	*window = (struct spending){};
}

const char *budget_note(const struct budget *budget)
{
	if (budget_rate(budget) == budget->wanted_rate)
		return NULL;
	return budget->cpu_rate <= budget->memory_rate
		       ? "the rate was lowered to keep within --max-cpu; each sample weighs more"
		       : "the rate was lowered to keep within --max-memory; each sample weighs "
			 "more";
}
