#include "record/loop/batch_metadata.h"

#include "base/clock.h"

/* A hardware event that has counted this much without one sample is not going to raise any. */
#define SILENT_COUNT 1000000000
#define SILENT_PERIODS 100

static struct perf_reading sum_over_cpus(const struct batch *batch, size_t number, bool of_counter)
{
	struct perf_reading sum = {};

	vec_each(cpu, &batch->readings) {
		const struct perf_reading *reading =
			of_counter ? &cpu->counters[number] : &cpu->events[number];

		sum.count += reading->count;
		sum.enabled_ns += reading->enabled_ns;
		sum.running_ns += reading->running_ns;
	}
	return sum;
}

static void add_pmu_notes(const struct batch *batch, size_t event, struct metadata *metadata)
{
	struct perf_reading sum = sum_over_cpus(batch, event, false);
	uint64_t sampled = 0;

	vec_each(tally, &batch->harvest.tallies)
		sampled += tally->event == event ? tally->of_all_cpus.weight : 0;
	if (sum.running_ns < sum.enabled_ns / 100 * 99)
		metadata_add_note(
			metadata, 0,
			sum.running_ns
				? "the event took turns on the PMU, so its weights are scaled up"
				: "the event got no turn on the PMU: others hold all its counters");
	if (!sampled && sum.count / MAX(batch->readings.len, 1) >
				MAX(SILENT_COUNT, SILENT_PERIODS * metadata->period))
		metadata_add_note(
			metadata, 0,
			"the PMU counted the event but raised no sample; record cpu-clock instead");
}

static void add_tallies(const struct batch *batch, size_t event, bool sees_all_time,
			struct metadata *metadata)
{
	vec_each(found, &batch->harvest.tallies) {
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

/* What was measured over the whole drain is shared out by time. */
void batch_fill_metadata(const struct batch *batch, const struct sampling_plan *plan, size_t event,
			 struct metadata *metadata)
{
	bool sees_all_time = metadata_samples_all_time(metadata);
	struct time_span part = span_overlap(
		batch->span, (struct time_span){ metadata->minute, metadata->minute + MINUTE });

	metadata->period = batch->periods[event];
	add_tallies(batch, event, sees_all_time, metadata);
	if (!span_length(part))
		return;

	double share = (double)span_length(part) / (double)span_length(batch->span);

	vec_push(&metadata->spans, part);
	metadata->busy_ns = sees_all_time ? (uint64_t)(share * (double)batch->busy_ns) : 0;
	if (!event)
		metadata->cost = (struct own_cost){ (uint64_t)(share * (double)batch->cost.cpu_ns),
						    batch->cost.resident_bytes };
	for (size_t i = 0; i < metadata->counters.len; i++) {
		struct perf_reading sum = sum_over_cpus(batch, i, true);

		metadata->counters.at[i].enabled_ns = (uint64_t)(share * (double)sum.enabled_ns);
		metadata->counters.at[i].running_ns = (uint64_t)(share * (double)sum.running_ns);
	}
	if (plan->events.at[event].event.class == CLASS_HARDWARE)
		add_pmu_notes(batch, event, metadata);
	for (size_t i = 0; i < ARRAY_SIZE(batch->notes); i++)
		if (batch->notes[i])
			metadata_add_note(metadata, 0, batch->notes[i]);
	if (!event && batch->harvest.has_lost_counts)
		metadata_add_note(metadata, 0,
				  "the host had too many threads, or exits of threads, to keep all "
				  "their counts");
}

void batch_add_cpu_counts(struct batch *batch, const struct sampling_plan *plan)
{
	for (size_t cpu = 0; cpu < batch->readings.len; cpu++) {
		for (size_t i = 0; i < plan->counters.len; i++) {
			struct perf_reading reading = batch->readings.at[cpu].counters[i];
			autofree char *subject =
				must_asprintf("%zu/%s", cpu, plan->counters.at[i].name);

			if (reading.running_ns)
				vitals_add(&batch->vitals, VITAL_CPU_COUNTER, subject, batch->span,
					   perf_scaled(reading.count, reading));
		}
	}
}
