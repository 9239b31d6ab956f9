#include "record/loop/batch.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/locks/rows.h"
#include "record/loop/batch_metadata.h"
#include "record/objects/programs.h"

/* With more, a single drain repeats enough of its own. */
#define MAX_KEPT_ADDRESSES 32768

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

static void prepare_sample(const struct batch *batch, struct objects *objects,
			   const struct sample_key *sample)
{
	const struct recorded_stack *stack = objects_stack(objects, sample->stack);
	uint64_t last = sample->leaf.object;

	use(batch, &objects->stacks, sample->stack);
	use(batch, &objects->all, sample->cgroup);
	use(batch, &objects->all, sample->program);
	use(batch, &objects->all, programs_file(objects, sample->program));
	prepare_object(batch, objects, last, sample);
	for (size_t i = 0; stack && i < stack->depth; last = stack->frames[i++].object)
		if (stack->frames[i].object != last)
			prepare_object(batch, objects, stack->frames[i].object, sample);
}

void batch_prepare(const struct batch_writer *writer, struct batch *batch, struct monitor *monitor)
{
	CLEANUP(dict_free) struct dict cgroups = {};

	vec_each(sample, &batch->harvest.keys) {
		uint32_t known = dict_count(&cgroups);

		prepare_sample(batch, writer->objects, sample);
		monitor_note_sample(monitor, sample->pid);
		if (profile_intern(&cgroups, sample->cgroup) == known)
			monitor_meet_cgroup(monitor,
					    objects_cgroup_path(writer->objects, sample->cgroup));
	}
	vec_each(sum, &batch->locks.sums)
		use(batch, &writer->objects->all, sum->key.cgroup);
	batch->vitals = monitor_take(monitor);
	batch_add_cpu_counts(batch, writer->plan);
}

void batch_free(struct batch *batch)
{
	harvest_free(&batch->harvest);
	lock_harvest_free(&batch->locks);
	vitals_free(&batch->vitals);
	vec_free(&batch->readings);
}

struct row_maker {
	const struct batch *batch;
	struct stack_namer *namer;
	struct dict pids;
	u32_vec programs; /* of those PIDs, for the remainders, which come after the samples */
	uint64_t cut;
};

static uint32_t add_task(struct row_maker *maker, const struct sample_key *key, bool is_remainder)
{
	struct profile *profile = maker->namer->profile;
	uint32_t *program = vec_grow_to(&maker->programs, profile_intern(&maker->pids, key->pid));

	if (!is_remainder)
		*program = stack_namer_program(maker->namer, key);

	const char *cgroup = objects_cgroup_path(maker->namer->objects, key->cgroup);
	struct task task = { key->pid, key->tid, profile_add_string(profile, cgroup), *program };

	return profile_intern(&profile->tasks, task);
}

static void add_row(struct row_maker *maker, const struct sample_key *key,
		    const struct sample_value *value, uint32_t slice)
{
	static const struct cpu_readings never_read;
	const cpu_readings_vec *all = &maker->batch->readings;
	const struct cpu_readings *readings =
		key->cpu < all->len ? &all->at[key->cpu] : &never_read;
	struct metadata *metadata = maker->namer->metadata;
	uint64_t counters[MAX_COUNTERS];
	struct named_stack named;

	if (!value->samples) {
		named = stack_namer_name_remainder(maker->namer, key);
	} else if (!stack_namer_name(maker->namer, key, &named)) {
		metadata->lost[LOST_STACK_UNKNOWN] += value->samples;
		return;
	}

	struct row row = { .stack = named.stack,
			   .slice = slice,
			   .task = add_task(maker, key, !value->samples),
			   .site = named.site,
			   .cpu = key->cpu,
			   .samples = value->samples,
			   .weight = perf_scaled(value->weight, readings->events[key->event]) };

	for (size_t i = 0; i < metadata->counters.len; i++)
		counters[i] = perf_scaled(value->counters[i], readings->counters[i]);
	profile_add_row(maker->namer->profile, row, counters, metadata->counters.len);
	metadata->stored += value->samples;
	maker->cut += named.is_cut ? value->samples : 0;
}

/* Returns how many of the samples have a cut stack. */
static uint64_t add_rows(struct stack_namer *namer, const struct batch *batch, size_t event)
{
	struct row_maker maker = { batch, namer };
	const struct metadata *metadata = namer->metadata;
	uint64_t first_slice = metadata->minute / metadata->slice_ns;

	for (size_t i = 0; i < batch->harvest.keys.len; i++) {
		const struct sample_key *key = &batch->harvest.keys.at[i];

		if (key->event == event &&
		    key->slice - first_slice < (uint64_t)(MINUTE / metadata->slice_ns))
			add_row(&maker, key, harvest_value(&batch->harvest, i),
				key->slice - first_slice);
	}
	dict_free(&maker.pids);
	vec_free(&maker.programs);
	return maker.cut;
}

static void add_vitals(const struct batch_writer *writer, const struct batch *batch,
		       const struct metadata *metadata, struct profile *profile)
{
	struct time_span minute = { metadata->minute, metadata->minute + MINUTE };
	struct time_span part = span_overlap(batch->span, minute);

	if (metadata_is_primary(metadata))
		vitals_copy_part(&profile->vitals, &batch->vitals, minute);
	identities_describe(writer->identities, profile,
			    span_length(part) < MILLISECOND ? minute : part);
}

static void append(struct batch_writer *writer, struct metadata *metadata, struct profile *profile,
		   uint64_t cut)
{
	/* Only a failed read of the maps could break this sum, and readers refuse a file without
	 * it. */
	if (metadata->seen != metadata->stored + metadata_total_lost(metadata)) {
		log_warning("samples were lost on their way out of the kernel");
		metadata->seen =
			MAX(metadata->seen, metadata->stored + metadata_total_lost(metadata));
		metadata->lost[LOST_OTHER] =
			metadata->seen - metadata->stored - metadata_total_lost(metadata);
	}
	write_queue_add(writer->queue, metadata, profile, cut);
}

static void free_names(struct minute_names *names)
{
	stack_namer_free(&names->namer);
	profile_free(&names->profile);
	*names = (struct minute_names){};
}

static struct minute_names *names_for(struct batch_writer *writer, size_t event, int64_t minute)
{
	struct minute_names *names = &writer->names[event];

	if (names->namer.profile && names->minute == minute)
		return names;
	free_names(names);
	profile_init(&names->profile);
	names->minute = minute;
	names->namer =
		(struct stack_namer){ writer->objects, writer->kernel, &names->profile,
				      .is_tracepoint = writer->plan->events.at[event].event.class ==
						       CLASS_TRACEPOINT };
	return names;
}

static void write_samples(struct batch_writer *writer, const struct batch *batch, size_t event,
			  int64_t minute)
{
	struct minute_names *names = names_for(writer, event, minute);
	struct profile *profile = &names->profile;
	CLEANUP(metadata_free) struct metadata metadata = {};

	metadata_merge(&metadata, &writer->events[event]);
	metadata.minute = minute;
	batch_fill_metadata(batch, writer->plan, event, &metadata);
	names->namer.metadata = &metadata;
	names->namer.batch = batch->number;

	uint64_t cut = add_rows(&names->namer, batch, event);

	names->namer.metadata = NULL;
	add_vitals(writer, batch, &metadata, profile);
	writer->seen += metadata.seen;
	append(writer, &metadata, profile, cut);
	profile_clear_rows(profile);
	dict_free(&profile->stacks);
	if (names->namer.named.len > MAX_KEPT_ADDRESSES)
		free_names(names);
}

void batch_writer_free(struct batch_writer *writer)
{
	for (size_t i = 0; i < MAX_EVENTS; i++) {
		metadata_free(&writer->events[i]);
		free_names(&writer->names[i]);
	}
	metadata_free(&writer->locks);
}

static void write_waits(struct batch_writer *writer, const struct batch *batch, int64_t minute)
{
	CLEANUP(metadata_free) struct metadata metadata = {};
	CLEANUP(profile_free) struct profile profile;
	CLEANUP(stack_namer_free)
	struct stack_namer namer = { writer->objects, writer->kernel, &profile, &metadata,
				     .is_tracepoint = true };

	profile_init(&profile);
	metadata_merge(&metadata, &writer->locks);
	metadata.minute = minute;
	lock_rows_add(&batch->locks, &namer);
	add_vitals(writer, batch, &metadata, &profile);
	if (metadata.seen || metadata.spans.len)
		append(writer, &metadata, &profile, 0);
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
		if (tally->of_all_cpus.seen)
			vec_push(&minutes, tally->of_all_cpus.minute);
	vec_each(sum, &batch->locks.sums)
		vec_push(&minutes, sum->key.slice * writer->locks.slice_ns / MINUTE);
	vec_sort(&minutes, compare_minutes, NULL);
	vec_each(minute, &minutes) {
		if (minute != minutes.at && *minute == minute[-1])
			continue;
		for (size_t event = 0; event < writer->plan->events.len; event++)
			write_samples(writer, batch, event, (int64_t)*minute * MINUTE);
		if (span_length(batch->locks.span))
			write_waits(writer, batch, (int64_t)*minute * MINUTE);
	}
}
