#include "record/sources/sources.h"

#include "base/log.h"
#include "record/sources/cpu/cpu_source.h"
#include "record/sources/locks/lock_source.h"
#include "record/sources/waits/wait_source.h"

/* Every source has one row. The first is always in use, and its files hold the vitals. */
static const struct sample_source *const all_sources[] = {
	&cpu_source,
	&lock_source,
	&wait_source,
};

int sources_open(struct sources *sources, const struct record_options *options,
		 struct source_needs *needs)
{
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(all_sources) && !error; i++) {
		struct open_source source = { all_sources[i] };

		error = source.type->open(options, needs, &source.self);
		if (source.self)
			vec_push(&sources->open, source);
	}
	return error;
}

void sources_close(struct sources *sources)
{
	vec_each(source, &sources->open)
		source->type->close(source->self);
	vec_each(event, &sources->events)
		metadata_free(&event->metadata);
	vec_free(&sources->open);
	vec_free(&sources->events);
}

int sources_load(struct sources *sources, const struct source_context *context)
{
	int error = 0;

	sources->sampler = context->sampler;
	vec_each(source, &sources->open)
		error = error ?: source->type->load(source->self, context);
	return error;
}

int sources_start(struct sources *sources)
{
	int error = 0;

	vec_each(source, &sources->open)
		error = error ?: source->type->start(source->self);
	return error;
}

void sources_describe(struct sources *sources, struct buf *announcement)
{
	vec_each(source, &sources->open) {
		source->first_event = sources->events.len;
		source->type->describe(source->self, &sources->events, announcement);
		source->event_count = sources->events.len - source->first_event;
	}
}

int64_t sources_poll(struct sources *sources)
{
	int64_t earliest = INT64_MAX;

	vec_each(source, &sources->open) {
		int64_t due = source->type->poll ? source->type->poll(source->self) : INT64_MAX;

		earliest = MIN(earliest, due);
	}
	return earliest;
}

bool sources_handle_event(struct sources *sources, const struct event_header *event)
{
	vec_each(source, &sources->open)
		if (source->type->handle_event && source->type->handle_event(source->self, event))
			return true;
	return false;
}

void sources_end_span(struct sources *sources, struct batch *batch)
{
	vec_grow_to(&batch->of_sources, sources->open.len - 1);
	batch->drain.cpu_samples = &batch->of_sources.at->samples;
	vec_each(source, &sources->open) {
		struct source_batch *gathered = sources_batch_of(sources, source, batch);

		gathered->own = must_calloc(1, source->type->batch_size);
		if (source->type->end_span)
			source->type->end_span(source->self, &batch->drain, gathered);
	}
}

void sources_drain(struct sources *sources, struct batch *batch)
{
	vec_each(source, &sources->open)
		source->type->switch_buffers(source->self,
					     sources_batch_of(sources, source, batch));

	int error = sampler_wait_for_programs(sources->sampler);

	/* The samples then stay where they are, until those buffers have their next turn. */
	if (error) {
		log_warning("cannot empty the sample map: %s", strerror(-error));
		return;
	}
	vec_each(source, &sources->open)
		if (source->type->collect)
			source->type->collect(source->self, &batch->drain,
					      sources_batch_of(sources, source, batch));
}

void sources_complete(struct sources *sources, struct batch *batch)
{
	vec_each(source, &sources->open)
		if (source->type->complete)
			source->type->complete(source->self, &batch->drain,
					       sources_batch_of(sources, source, batch));
}

void sources_free_batch(const struct sources *sources, struct batch *batch)
{
	vec_each(source, &sources->open) {
		struct source_batch *gathered = sources_batch_of(sources, source, batch);

		if (source->type->free_batch)
			source->type->free_batch(gathered);
		drained_samples_free(&gathered->samples);
		free(gathered->own);
	}
	vec_free(&batch->of_sources);
	vec_free(&batch->drain.minutes);
	vitals_free(&batch->drain.vitals);
}
