#include "record/sources/locks/trigger.h"

#include "base/clock.h"
#include "base/log.h"
#include "model/names/spin_functions.h"

/* The usual load is a moving average over about this long. */
#define MEMORY (10 * MINUTE)
/* A jump is a load above this multiple of the usual one, by at least so many cores. */
#define JUMP_FACTOR 2
#define MIN_SYSTEM_JUMP 0.5
#define MIN_SPINNING_JUMP 0.1

struct kernel_load kernel_load_of(const struct drained_samples *samples, int64_t measured_for,
				  const struct kernel_names *names)
{
	struct kernel_load load = { .measured_for = MAX(measured_for, SECOND) };

	vec_each(key, &samples->keys) {
		if (key->event || key->leaf.object != OBJECT_KERNEL)
			continue;

		const char *name = kernel_names_function(names, key->leaf.offset).name;
		double cores = (double)drained_value(samples, key - samples->keys.at)->weight /
			       (double)load.measured_for;

		load.system += cores;
		load.spinning += name && spin_kind_of_function(name) ? cores : 0;
	}
	return load;
}

/* The usual spinning starts at 0, so that contention which began before the recorder is traced. */
static void learn(struct kernel_load *usual, struct kernel_load load)
{
	usual->measured_for = MIN(usual->measured_for + load.measured_for, MEMORY);
	usual->system += (load.system - usual->system) * (double)load.measured_for /
			 (double)usual->measured_for;
	usual->spinning += (load.spinning - usual->spinning) * (double)load.measured_for / MEMORY;
}

static bool has_jumped(struct kernel_load usual, struct kernel_load load)
{
	return load.spinning > JUMP_FACTOR * usual.spinning + MIN_SPINNING_JUMP ||
	       (usual.measured_for && load.system > JUMP_FACTOR * usual.system + MIN_SYSTEM_JUMP);
}

bool lock_trigger_fires(struct lock_trigger *trigger, const struct lock_options *options,
			struct kernel_load load, int64_t now)
{
	bool fires = now >= trigger->resting_until && has_jumped(trigger->usual, load);

	learn(&trigger->usual, load);
	if (!fires)
		return false;
	log_info("the kernel used %.2f cores, %.2f of them spinning; tracing locks for %s",
		 load.system, load.spinning, duration_text((double)options->armed_time).text);
	trigger->armed_until = now + options->armed_time;
	trigger->resting_until = trigger->armed_until + options->cooldown;
	return true;
}
