#include "record/loop/batch.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/objects/programs.h"

/* Past this many addresses the kept names are dropped, which bounds their memory. */
#define MAX_KEPT_ADDRESSES 32768

static struct entry *use(const struct batch *batch, struct registry *registry, uint64_t key)
{
	struct entry *entry = registry_get(registry, key);

	if (entry)
		entry->used_in = MAX(entry->used_in, batch->drain.number);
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

	vec_each(gathered, &batch->of_sources) {
		vec_each(sample, &gathered->samples.keys) {
			uint32_t known = dict_count(&cgroups);

			prepare_sample(batch, writer->objects, sample);
			if (sample->event != NO_EVENT)
				monitor_note_sample(monitor, sample->pid);
			if (profile_intern(&cgroups, sample->cgroup) == known)
				monitor_meet_cgroup(monitor, objects_cgroup_path(writer->objects,
										 sample->cgroup));
		}
	}
	batch->drain.vitals = monitor_take(monitor);
}

struct row_maker {
	struct stack_namer *namer;
	struct dict pids;
	/* The program of each of those PIDs. A remainder has none, so it takes the samples' one. */
	u32_vec programs;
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
	struct metadata *metadata = maker->namer->metadata;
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
			   .weight = value->weight };

	profile_add_row(maker->namer->profile, row, (const uint64_t *)value->counters,
			metadata->counters.len);
	metadata->stored += value->samples;
	maker->cut += named.is_cut ? value->samples : 0;
}

/* Adds the samples of one event and of the namer's minute. Returns how many have a cut stack. */
static uint64_t add_rows(struct stack_namer *namer, const struct drained_samples *samples,
			 size_t event)
{
	struct row_maker maker = { namer };
	const struct metadata *metadata = namer->metadata;
	uint64_t first_slice = metadata->minute / metadata->slice_ns;

	for (size_t i = 0; i < samples->keys.len; i++) {
		const struct sample_key *key = &samples->keys.at[i];

		if (key->event == event &&
		    key->slice - first_slice < (uint64_t)(MINUTE / metadata->slice_ns))
			add_row(&maker, key, drained_value(samples, i), key->slice - first_slice);
	}
	dict_free(&maker.pids);
	vec_free(&maker.programs);
	return maker.cut;
}

static void add_vitals(const struct batch_writer *writer, const struct batch *batch,
		       const struct metadata *metadata, struct profile *profile)
{
	struct time_span minute = { metadata->minute, metadata->minute + MINUTE };
	struct time_span covered = span_overlap(batch->drain.span, minute);

	if (metadata_is_primary(metadata))
		vitals_copy_part(&profile->vitals, &batch->drain.vitals, minute);
	identities_describe(writer->identities, profile,
			    span_length(covered) < MILLISECOND ? minute : covered);
}

/*
 * Readers refuse a file in which a sample that was seen is neither stored nor lost. Only a failed
 * read of the maps can leave one so.
 */
static void balance_counts(struct metadata *metadata)
{
	if (metadata->seen != metadata->stored + metadata_total_lost(metadata)) {
		log_warning("samples were lost on their way out of the kernel");
		metadata->seen =
			MAX(metadata->seen, metadata->stored + metadata_total_lost(metadata));
		metadata->lost[LOST_OTHER] =
			metadata->seen - metadata->stored - metadata_total_lost(metadata);
	}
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
				      .is_tracepoint =
					      writer->sources->events.at[event].is_tracepoint };
	return names;
}

/* `event` is a number within the source. */
static void write_segment(struct batch_writer *writer, const struct batch *batch,
			  const struct open_source *source, size_t event, int64_t minute)
{
	const struct sources *sources = writer->sources;
	const struct sample_source *type = source->type;
	const struct source_batch *gathered = sources_batch_of(sources, source, batch);
	struct minute_names *names = names_for(writer, source->first_event + event, minute);
	struct profile *profile = &names->profile;
	CLEANUP(metadata_free) struct metadata metadata = {};

	metadata_merge(&metadata, &sources->events.at[source->first_event + event].metadata);
	metadata.minute = minute;
	names->namer.metadata = &metadata;
	names->namer.batch = batch->drain.number;
	if (type->fill_segment(source->self, &batch->drain, gathered, event, &names->namer)) {
		uint64_t cut = add_rows(&names->namer, &gathered->samples, event);

		add_vitals(writer, batch, &metadata, profile);
		writer->seen += type->is_in_totals ? metadata.seen : 0;
		balance_counts(&metadata);
		write_queue_add(writer->queue, &metadata, profile, cut, type->is_in_totals);
	}
	names->namer.metadata = NULL;
	profile_clear_rows(profile);
	dict_free(&profile->stacks);
	if (!type->keeps_names || names->namer.named.len > MAX_KEPT_ADDRESSES)
		free_names(names);
}

void batch_writer_free(struct batch_writer *writer)
{
	for (size_t i = 0; writer->names && i < writer->sources->events.len; i++)
		free_names(&writer->names[i]);
	free(writer->names);
}

static int compare_minutes(const void *a, const void *b, void *context)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void batch_write(struct batch_writer *writer, const struct batch *batch)
{
	struct time_span span = batch->drain.span;
	autovec u64_vec minutes = {};

	if (!writer->names)
		writer->names = must_calloc(writer->sources->events.len, sizeof(*writer->names));
	for (int64_t minute = span.start / MINUTE; minute * MINUTE < span.end; minute++)
		vec_push(&minutes, minute);
	vec_each(minute, &batch->drain.minutes)
		vec_push(&minutes, *minute);
	vec_sort(&minutes, compare_minutes, NULL);
	vec_each(minute, &minutes) {
		if (minute != minutes.at && *minute == minute[-1])
			continue;
		vec_each(source, &writer->sources->open)
			for (size_t event = 0; event < source->event_count; event++)
				write_segment(writer, batch, source, event,
					      (int64_t)*minute * MINUTE);
	}
}
