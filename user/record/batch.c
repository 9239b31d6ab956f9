#include "record/batch.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/stack_namer.h"

static struct entry *use(const struct batch *batch, struct registry *registry, uint64_t key)
{
	struct entry *entry = registry_get(registry, key);

	if (entry)
		entry->used_in = MAX(entry->used_in, batch->number);
	return entry;
}

static void prepare_object(const struct batch *batch, struct objects *objects, uint64_t key,
			   const struct sample_key *sample)
{
	struct entry *object = use(batch, &objects->all, key);

	if (object && object_type(object)->prepare)
		object_type(object)->prepare(object, sample);
}

void batch_prepare(const struct batch *batch, struct objects *objects)
{
	vec_each(sample, &batch->harvest.keys) {
		const struct recorded_stack *stack =
			(void *)use(batch, &objects->stacks, sample->stack);
		uint64_t last = sample->leaf.object;

		use(batch, &objects->all, sample->cgroup);
		prepare_object(batch, objects, last, sample);
		for (size_t i = 0; stack && i < stack->depth; last = stack->frames[i++].object)
			if (stack->frames[i].object != last)
				prepare_object(batch, objects, stack->frames[i].object, sample);
	}
}

/* What was measured over the whole drain is shared out by time. */
static void describe_minute(const struct batch *batch, struct summary *summary)
{
	struct time_span part = { MAX(batch->span.start, summary->minute),
				  MIN(batch->span.end, summary->minute + MINUTE) };

	if (part.start < part.end) {
		double share = (double)(part.end - part.start) /
			       (double)(batch->span.end - batch->span.start);

		vec_push(&summary->spans, part);
		summary->busy_ns = (uint64_t)(share * (double)batch->busy_ns);
		for (size_t i = 0; i < summary->counters.len; i++) {
			summary->counters.at[i].enabled_ns =
				(uint64_t)(share * (double)batch->counter_times[i].enabled_ns);
			summary->counters.at[i].running_ns =
				(uint64_t)(share * (double)batch->counter_times[i].running_ns);
		}
	}
	vec_each(tally, &batch->harvest.tallies) {
		if ((int64_t)tally->minute * MINUTE != summary->minute)
			continue;
		summary->seen = tally->seen;
		summary->sampled_busy_ns = tally->busy_ns;
		summary->lost[LOST_MAP_FULL] = tally->lost[LOSS_MAP_FULL];
		summary->lost[LOST_RING_FULL] = tally->lost[LOSS_RING_FULL];
	}
}

/* Returns how many of the samples have a cut stack. */
static uint64_t add_rows(const struct batch_writer *writer, const struct batch *batch,
			 struct summary *summary, struct profile *profile)
{
	CLEANUP(stack_namer_free)
	struct stack_namer namer = { writer->objects, writer->kernel, profile, summary };
	uint64_t first_slice = summary->minute / summary->slice_ns, cut = 0;

	for (size_t i = 0; i < batch->harvest.keys.len; i++) {
		const struct sample_key *key = &batch->harvest.keys.at[i];
		const struct sample_value *value = harvest_value(&batch->harvest, i);
		struct named_stack named;

		if (key->slice - first_slice >= (uint64_t)(MINUTE / summary->slice_ns))
			continue;
		if (!stack_namer_name(&namer, key, &named)) {
			summary->lost[LOST_STACK_UNKNOWN] += value->samples;
			continue;
		}

		struct task task = { key->pid, key->tid,
				     profile_add_string(
					     profile,
					     objects_cgroup_path(writer->objects, key->cgroup)) };
		struct row row = { .stack = named.stack,
				   .slice = key->slice - first_slice,
				   .task = profile_intern(&profile->tasks, task),
				   .site = named.site,
				   .cpu = key->cpu,
				   .mixed = key->mixed,
				   .samples = value->samples,
				   .weight = value->weight };

		profile_add_row(profile, row, (const uint64_t *)value->counters,
				summary->counters.len);
		summary->stored += value->samples;
		cut += named.is_cut ? value->samples : 0;
	}
	return cut;
}

static void write_minute(struct batch_writer *writer, const struct batch *batch, int64_t minute)
{
	CLEANUP(summary_free) struct summary summary = {};
	CLEANUP(profile_free) struct profile profile;

	profile_init(&profile);
	summary_merge(&summary, &writer->settings);
	summary.minute = minute;
	describe_minute(batch, &summary);

	uint64_t cut = add_rows(writer, batch, &summary, &profile), seen = summary.seen;

	summary.seen += writer->unwritten;
	summary.lost[LOST_WRITE_FAILED] = writer->unwritten;
	/* Only a failed read of the maps could break this sum, and readers refuse a file without
	 * it. */
	if (summary.seen != summary.stored + summary_total_lost(&summary)) {
		log_warning("samples were lost on their way out of the kernel");
		summary.seen = MAX(summary.seen, summary.stored + summary_total_lost(&summary));
		summary.lost[LOST_OTHER] =
			summary.seen - summary.stored - summary_total_lost(&summary);
	}

	int error = store_append(writer->store, &summary, &profile);

	if (error && !writer->is_failing)
		log_warning("cannot write to the archive: %s. Samples are counted as lost until "
			    "that works again",
			    strerror(-error));
	writer->is_failing = error;
	writer->unwritten = error ? summary.seen : 0;
	writer->stored += error ? 0 : summary.stored;
	writer->cut += error ? 0 : cut;
	writer->lost += error ? seen : seen - MIN(seen, summary.stored);
}

static int compare_minutes(const void *a, const void *b, void *context)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void batch_write(struct batch_writer *writer, const struct batch *batch)
{
	autovec u64_vec minutes = {};

	for (int64_t minute = batch->span.start / MINUTE; minute * MINUTE < batch->span.end;
	     minute++)
		vec_push(&minutes, minute);
	vec_each(tally, &batch->harvest.tallies)
		if (tally->seen)
			vec_push(&minutes, tally->minute);
	vec_sort(&minutes, compare_minutes, NULL);
	vec_each(minute, &minutes)
		if (minute == minutes.at || *minute != minute[-1])
			write_minute(writer, batch, (int64_t)*minute * MINUTE);
}
