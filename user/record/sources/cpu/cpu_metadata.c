#include "record/sources/cpu/cpu_metadata.h"

#include "base/clock.h"

/* A hardware event that has counted this much without one sample is not going to raise any. */
#define SILENT_COUNT 1000000000
#define SILENT_PERIODS 100

static struct perf_reading sum_over_cpus(const cpu_readings_vec *readings, size_t number,
					 bool of_counter)
{
	struct perf_reading sum = {};

	vec_each(cpu, readings) {
		const struct perf_reading *reading =
			of_counter ? &cpu->counters[number] : &cpu->events[number];

		sum.count += reading->count;
		sum.enabled_ns += reading->enabled_ns;
		sum.running_ns += reading->running_ns;
	}
	return sum;
}

static void add_pmu_notes(const cpu_readings_vec *readings, const struct drained_samples *samples,
			  size_t event, struct metadata *metadata)
{
	struct perf_reading sum = sum_over_cpus(readings, event, false);
	uint64_t sampled = 0;

	vec_each(tally, &samples->tallies)
		sampled += tally->event == event ? tally->of_all_cpus.weight : 0;
	if (sum.running_ns < sum.enabled_ns / 100 * 99)
		metadata_add_note(
			metadata, 0,
			sum.running_ns
				? "the event took turns on the PMU, so its weights are scaled up"
				: "the event got no turn on the PMU: others hold all its counters");
	if (!sampled && sum.count / MAX(readings->len, 1) >
				MAX(SILENT_COUNT, SILENT_PERIODS * metadata->period))
		metadata_add_note(
			metadata, 0,
			"the PMU counted the event but raised no sample; record cpu-clock instead");
}

static void add_tallies(const struct drained_samples *samples, size_t event, bool sees_all_time,
			struct metadata *metadata)
{
	vec_each(found, &samples->tallies) {
		const struct tally *tally = &found->of_all_cpus;

		if (found->event != event || (int64_t)tally->minute * MINUTE != metadata->minute)
			continue;
		metadata->seen = tally->seen;
		metadata->sampled_busy_ns = sees_all_time ? tally->weight : 0;
		metadata->lost[LOST_MAP_FULL] = tally->lost[LOSS_MAP_FULL];
		metadata->lost[LOST_RING_FULL] = tally->lost[LOSS_RING_FULL];
		metadata->lost[LOST_NESTED] = tally->lost[LOSS_NESTED];
	}
}

void cpu_metadata_fill(const struct drain *drain, const struct source_batch *batch,
		       const struct sampling_plan *plan, size_t event, struct metadata *metadata)
{
	const struct cpu_measurements *measured = batch->own;
	bool sees_all_time = metadata_samples_all_time(metadata);
	struct time_span covered = span_overlap(
		drain->span, (struct time_span){ metadata->minute, metadata->minute + MINUTE });

	metadata->period = measured->periods[event];
	add_tallies(&batch->samples, event, sees_all_time, metadata);
	if (!span_length(covered))
		return;

	double share = (double)span_length(covered) / (double)span_length(drain->span);

	vec_push(&metadata->spans, covered);
	metadata->busy_ns = sees_all_time ? (uint64_t)(share * (double)measured->busy_ns) : 0;
	if (!event)
		metadata->cost = (struct own_cost){ (uint64_t)(share * (double)drain->cost.cpu_ns),
						    drain->cost.resident_bytes };
	for (size_t i = 0; i < metadata->counters.len; i++) {
		struct perf_reading sum = sum_over_cpus(&measured->readings, i, true);

		metadata->counters.at[i].enabled_ns = (uint64_t)(share * (double)sum.enabled_ns);
		metadata->counters.at[i].running_ns = (uint64_t)(share * (double)sum.running_ns);
	}
	if (plan->events.at[event].event.class == CLASS_HARDWARE)
		add_pmu_notes(&measured->readings, &batch->samples, event, metadata);
	for (size_t i = 0; i < ARRAY_SIZE(drain->budget_notes); i++)
		if (drain->budget_notes[i])
			metadata_add_note(metadata, 0, drain->budget_notes[i]);
	if (!event && batch->samples.has_lost_counts)
		metadata_add_note(metadata, 0,
				  "the host had too many threads, or exits of threads, to keep all "
				  "their counts");
}
