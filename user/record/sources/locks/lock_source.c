/*
 * Tracing starts and stops only at drains. A batch's waits therefore cover either all of its
 * span or none of it.
 */
#include "record/sources/locks/lock_source.h"

#include "base/log.h"
#include "model/lock_waits.h"
#include "record/kernel/probes.h"
#include "record/sources/locks/rows.h"
#include "record/sources/locks/trigger.h"

struct lock_tracing {
	const struct record_options *options;
	struct objects *objects;
	const struct kernel_names *kernel;
	struct lock_tracer *tracer;
	struct lock_trigger trigger;
};

static int locks_open(const struct record_options *options, struct source_needs *needs, void **self)
{
	if (options->locks.mode == LOCKS_OFF)
		return 0;
	/* One config file serves a fleet of many kernels, so this must not stop the recording. */
	if (!kernel_has_lock_tracepoints()) {
		log_warning(
			"this kernel lacks the lock:contention_begin tracepoint of Linux 5.19, so "
			"--locks traces no waits. `flamelog locks` estimates the spinning from "
			"samples");
		return 0;
	}

	struct lock_tracing *locks = *self = must_calloc(1, sizeof(*locks));

	locks->options = options;
	return 0;
}

static void locks_close(void *self)
{
	struct lock_tracing *locks = self;

	lock_tracer_free(locks->tracer);
	free(locks);
}

static int locks_load(void *self, const struct source_context *context)
{
	struct lock_tracing *locks = self;

	locks->objects = context->objects;
	locks->kernel = context->kernel;
	return lock_tracer_load(locks->options, context->config, context->sampler->state,
				&locks->tracer);
}

static bool is_auto(const struct lock_tracing *locks)
{
	return locks->options->locks.mode == LOCKS_AUTO;
}

static int locks_start(void *self)
{
	struct lock_tracing *locks = self;

	return is_auto(locks) ? 0 : lock_tracer_arm(locks->tracer);
}

static void locks_describe(void *self, source_event_vec *events, struct buf *announcement)
{
	struct metadata metadata = { .event = LOCK_WAIT_EVENT, .unit = LOCK_WAIT_UNIT };

	/* Naming the primary event first puts these files into a folder of their own. */
	memcpy(vec_grow_to(&metadata.events, 0)->text, events->at->metadata.event, EVENT_NAME_SIZE);
	vec_push(&metadata.events, (struct event_name){ LOCK_WAIT_EVENT });
	vec_push(&metadata.counters, (struct counter_metadata){ LOCK_WAIT_COUNTER });
	vec_push(events, (struct source_event){ metadata, .is_tracepoint = true });
	if (!is_auto(self))
		buf_printf(announcement, ", with lock waits,");
}

static int64_t locks_poll(void *self)
{
	struct lock_tracing *locks = self;

	return lock_tracer_poll(locks->tracer);
}

static void locks_end_span(void *self, const struct drain *drain, struct source_batch *batch)
{
	struct lock_tracing *locks = self;

	if (drain->is_last ||
	    (is_auto(locks) && lock_trigger_has_expired(&locks->trigger, drain->time)))
		lock_tracer_disarm(locks->tracer);
}

static void locks_switch_buffers(void *self, struct source_batch *batch)
{
	struct lock_tracing *locks = self;

	lock_tracer_switch_tables(locks->tracer);
}

static void locks_collect(void *self, struct drain *drain, struct source_batch *batch)
{
	struct lock_tracing *locks = self;
	struct drained_waits *waits = batch->own;

	lock_tracer_collect(locks->tracer, drain->span, waits);
	vec_each(sum, &waits->sums)
		vec_push(&drain->minutes, sum->key.slice * locks->options->slice / MINUTE);
	if (!is_auto(locks) || drain->is_last)
		return;

	struct kernel_load load =
		kernel_load_of(drain->cpu_samples, span_length(drain->span), locks->kernel);

	if (lock_trigger_fires(&locks->trigger, &locks->options->locks, load, drain->time))
		lock_tracer_arm(locks->tracer);
}

/* Keeps the paths of the waiters' cgroups from being evicted before the batch is written. */
static void locks_complete(void *self, struct drain *drain, struct source_batch *batch)
{
	struct lock_tracing *locks = self;
	const struct drained_waits *waits = batch->own;

	vec_each(sum, &waits->sums) {
		struct entry *cgroup = registry_get(&locks->objects->all, sum->key.cgroup);

		if (cgroup)
			cgroup->used_in = MAX(cgroup->used_in, drain->number);
	}
}

static bool locks_fill_segment(void *self, const struct drain *drain,
			       const struct source_batch *batch, size_t event,
			       struct stack_namer *namer)
{
	const struct drained_waits *waits = batch->own;

	if (!span_length(waits->span))
		return false;
	lock_rows_add(waits, namer);
	return namer->metadata->seen || namer->metadata->spans.len;
}

static void locks_free_batch(struct source_batch *batch)
{
	drained_waits_free(batch->own);
}

const struct sample_source lock_source = {
	.batch_size = sizeof(struct drained_waits),
	.open = locks_open,
	.load = locks_load,
	.start = locks_start,
	.describe = locks_describe,
	.poll = locks_poll,
	.end_span = locks_end_span,
	.switch_buffers = locks_switch_buffers,
	.collect = locks_collect,
	.complete = locks_complete,
	.fill_segment = locks_fill_segment,
	.free_batch = locks_free_batch,
	.close = locks_close,
};
