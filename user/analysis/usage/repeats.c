#include "analysis/usage/repeats.h"

#include <math.h>

#include "base/text.h"

/* Finds or adds the measure. The pointer is valid until the next call. */
static struct measure *repeats_measure(struct repeats *repeats, const char *name)
{
	vec_each(measure, &repeats->measures)
		if (streq(measure->name, name))
			return measure;

	struct measure *added = vec_grow_to(&repeats->measures, repeats->measures.len);

	snprintf(added->name, sizeof(added->name), "%s", name);
	return added;
}

/* Returns the last run's ratio, or NAN unless both counters ran in every run so far. */
static double latest_ratio(const struct repeats *repeats, const struct ratio *ratio)
{
	vec_each(top, &repeats->measures)
		vec_each(bottom, &repeats->measures)
			if (ratio_is_of(ratio, top->name, bottom->name) &&
			    top->values.len == repeats->runs && bottom->values.len == repeats->runs)
				return ratio->factor * vec_last(&top->values) /
				       vec_last(&bottom->values);
	return NAN;
}

static void end_run(struct repeats *repeats)
{
	repeats->runs++;
	for (const struct ratio *ratio = ratios; ratio < ratios + RATIO_COUNT; ratio++) {
		double value = latest_ratio(repeats, ratio);

		if (!isfinite(value))
			continue;

		struct measure *measure = repeats_measure(repeats, ratio->name);

		measure->ratio = ratio;
		vec_push(&measure->values, value);
	}
}

static void add_time(struct repeats *repeats, const char *name, int64_t nanoseconds)
{
	struct measure *measure = repeats_measure(repeats, name);

	measure->is_time = true;
	vec_push(&measure->values, (double)nanoseconds);
}

void repeats_add_run(struct repeats *repeats, const event_vec *counters,
		     const struct command_counts *counts)
{
	add_time(repeats, "elapsed", counts->elapsed_ns);
	add_time(repeats, "user", counts->user_ns);
	add_time(repeats, "sys", counts->system_ns);
	vec_each(counter, counters) {
		struct perf_reading reading = counts->counters[counter - counters->at];
		struct measure *measure = repeats_measure(repeats, counter->name);

		measure->is_time = counter->class == CLASS_CLOCK;
		measure->enabled_ns += reading.enabled_ns;
		measure->running_ns += reading.running_ns;
		if (reading.running_ns)
			vec_push(&measure->values, (double)perf_scaled(reading.count, reading));
	}
	end_run(repeats);
}

void repeats_free(struct repeats *repeats)
{
	vec_each(measure, &repeats->measures)
		vec_free(&measure->values);
	vec_free(&repeats->measures);
}

struct spread measure_spread(const struct measure *measure)
{
	struct spread spread = { NAN, NAN, NAN, NAN };
	double count = (double)measure->values.len, sum = 0, squares = 0;

	vec_each(value, &measure->values) {
		sum += *value;
		spread.least = fmin(spread.least, *value);
		spread.most = fmax(spread.most, *value);
	}
	if (count > 0)
		spread.mean = sum / count;
	vec_each(value, &measure->values)
		squares += (*value - spread.mean) * (*value - spread.mean);
	if (count > 1)
		spread.deviation = sqrt(squares / (count - 1));
	return spread;
}
