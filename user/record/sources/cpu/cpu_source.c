#include "record/sources/cpu/cpu_source.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/host/host.h"
#include "record/sources/cpu/cpu_metadata.h"
#include "record/sources/cpu/remainders.h"

struct cpu_sampling {
	const struct record_options *options;
	struct sampler *sampler;
	struct sampling_plan plan;
	struct cpu_events *events; /* NULL unless sampling is on */
	struct remainders remainders;
	uint64_t busy_ns; /* the host's total at the last drain */
};

static int cpu_open(const struct record_options *options, struct source_needs *needs, void **self)
{
	struct cpu_sampling *cpu = *self = must_calloc(1, sizeof(*cpu));
	int error = sampling_plan_make(options, &cpu->plan);

	if (error)
		return error;
	cpu->options = options;
	needs->samples_per_second += sampling_plan_configure(&cpu->plan, &needs->sampler);
	needs->rate = MAX(needs->rate, sampling_plan_rate(&cpu->plan));
	needs->can_slow |= sampling_plan_can_slow(&cpu->plan);
	return 0;
}

static void cpu_close(void *self)
{
	struct cpu_sampling *cpu = self;

	cpu_events_stop(cpu->events);
	remainders_free(&cpu->remainders);
	sampling_plan_free(&cpu->plan);
	free(cpu);
}

static int cpu_load(void *self, const struct source_context *context)
{
	struct cpu_sampling *cpu = self;

	cpu->sampler = context->sampler;
	return 0;
}

static int cpu_start(void *self)
{
	struct cpu_sampling *cpu = self;

	cpu->busy_ns = host_busy_ns();
	return remainders_start(&cpu->remainders, cpu->sampler)
		       ?: cpu_events_start(cpu->sampler, &cpu->plan, &cpu->events);
}

static void cpu_describe(void *self, source_event_vec *events, struct buf *announcement)
{
	const struct cpu_sampling *cpu = self;
	uint64_t first_period = cpu_events_period(cpu->events, 0);

	for (size_t i = 0; i < cpu->plan.events.len; i++) {
		const struct event *event = &cpu->plan.events.at[i].event;
		struct source_event *described = vec_grow_to(events, events->len);

		described->is_tracepoint = event->class == CLASS_TRACEPOINT;
		described->metadata.period = cpu_events_period(cpu->events, i);
		sampling_plan_describe(&cpu->plan, i, &described->metadata);
		if (cpu->options->events.len)
			buf_printf(announcement, "%s%s", i ? ", " : " on ", event->name);
	}
	if (cpu->options->period)
		buf_printf(announcement, " with a period of %lu", cpu->options->period);
	else
		buf_printf(announcement, " at %lu Hz",
			   first_period ? (SECOND + first_period / 2) / first_period
					: cpu->plan.frequency);
}

static bool cpu_handle_event(void *self, const struct event_header *event)
{
	struct cpu_sampling *cpu = self;

	if (event->kind != EVENT_REMAINDER)
		return false;
	remainders_add_exit(&cpu->remainders, &((const struct remainder_event *)event)->remainder);
	return true;
}

static void cpu_end_span(void *self, const struct drain *drain, struct source_batch *batch)
{
	struct cpu_sampling *cpu = self;
	struct cpu_measurements *measured = batch->own;
	uint64_t busy_ns = host_busy_ns();

	measured->busy_ns = busy_ns - cpu->busy_ns;
	cpu->busy_ns = busy_ns;
	/* The periods come first, since the refresh may change them for the next batch. */
	for (size_t i = 0; i < cpu->plan.events.len; i++)
		measured->periods[i] = cpu_events_period(cpu->events, i);
	measured->readings = cpu_events_refresh(cpu->events, drain->max_rate);
	if (drain->is_last) {
		cpu_events_stop(cpu->events);
		cpu->events = NULL;
	}
}

static void cpu_switch_buffers(void *self, struct source_batch *batch)
{
	struct cpu_sampling *cpu = self;

	batch->samples = sample_log_begin_batch(&cpu->sampler->log);
}

static void cpu_collect(void *self, struct drain *drain, struct source_batch *batch)
{
	struct cpu_sampling *cpu = self;
	int error = sample_log_collect(&cpu->sampler->log, &batch->samples);

	if (error)
		log_warning("cannot read the counts of samples: %s", strerror(-error));
	vec_each(tally, &batch->samples.tallies)
		if (tally->of_all_cpus.seen)
			vec_push(&drain->minutes, tally->of_all_cpus.minute);
}

/* These counts are each CPU's own, so they include idle time and tasks that are out of scope. */
static void add_counts_to_vitals(const event_vec *counters, const cpu_readings_vec *readings,
				 struct drain *drain)
{
	for (size_t cpu = 0; cpu < readings->len; cpu++) {
		for (size_t i = 0; i < counters->len; i++) {
			struct perf_reading reading = readings->at[cpu].counters[i];
			autofree char *subject = must_asprintf("%zu/%s", cpu, counters->at[i].name);

			if (reading.running_ns)
				vitals_add(&drain->vitals, VITAL_CPU_COUNTER, subject, drain->span,
					   perf_scaled(reading.count, reading));
		}
	}
}

/* Events that were multiplexed on the PMU missed a part of the time, so they are scaled up. */
static void scale_samples(size_t counter_count, const cpu_readings_vec *readings,
			  struct drained_samples *samples)
{
	for (size_t i = 0; i < samples->keys.len; i++) {
		const struct sample_key *key = &samples->keys.at[i];
		struct sample_value *value = drained_value(samples, i);

		if (key->cpu >= readings->len)
			continue;

		const struct cpu_readings *of_cpu = &readings->at[key->cpu];

		value->weight = perf_scaled(value->weight, of_cpu->events[key->event]);
		/* Only the first event's samples have counts. */
		for (size_t counter = 0; !key->event && counter < counter_count; counter++)
			value->counters[counter] =
				perf_scaled(value->counters[counter], of_cpu->counters[counter]);
	}
}

static void cpu_complete(void *self, struct drain *drain, struct source_batch *batch)
{
	struct cpu_sampling *cpu = self;
	const struct cpu_measurements *measured = batch->own;

	add_counts_to_vitals(&cpu->plan.counters, &measured->readings, drain);
	/*
	 * The threads are asked only once a minute. At every drain, the rows of a host's many quiet
	 * threads would take as much disk as its samples.
	 */
	if (drain->is_last || drain->span.start / MINUTE != drain->span.end / MINUTE)
		remainders_settle(&cpu->remainders, drain->is_last);
	remainders_move(&cpu->remainders, drain->span, cpu->options->slice, &batch->samples);
	scale_samples(cpu->plan.counters.len, &measured->readings, &batch->samples);
}

static bool cpu_fill_segment(void *self, const struct drain *drain,
			     const struct source_batch *batch, size_t event,
			     struct stack_namer *namer)
{
	const struct cpu_sampling *cpu = self;

	cpu_metadata_fill(drain, batch, &cpu->plan, event, namer->metadata);
	return true;
}

static void cpu_free_batch(struct source_batch *batch)
{
	struct cpu_measurements *measured = batch->own;

	vec_free(&measured->readings);
}

const struct sample_source cpu_source = {
	.batch_size = sizeof(struct cpu_measurements),
	.is_in_totals = true,
	.keeps_names = true,
	.open = cpu_open,
	.load = cpu_load,
	.start = cpu_start,
	.describe = cpu_describe,
	.handle_event = cpu_handle_event,
	.end_span = cpu_end_span,
	.switch_buffers = cpu_switch_buffers,
	.collect = cpu_collect,
	.complete = cpu_complete,
	.fill_segment = cpu_fill_segment,
	.free_batch = cpu_free_batch,
	.close = cpu_close,
};
