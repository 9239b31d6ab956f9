#include "record/objects/objects.h"

#define MAX_STACK_BYTES (8U << 20)
/* Mostly unwind tables. Arenas may take twice as much, since eviction takes a drain or two. */
#define MAX_OBJECT_BYTES (96U << 20)

struct recorded_cgroup {
	struct entry entry;
	char path[];
};

static void destroy_stack(struct entry *entry)
{
	free(((struct recorded_stack *)entry)->finished);
}

static const struct entry_type stack_type = { .destroy = destroy_stack, .idle_limit_ns = MINUTE };
static const struct object_type cgroup_type = { { .idle_limit_ns = 5 * MINUTE } };

void objects_init(struct objects *objects, const struct record_options *options,
		  const struct runtime *const *runtimes, struct sampler *sampler,
		  struct helper *helper)
{
	*objects = (struct objects){
		.options = options,
		.runtimes = runtimes,
		.sampler = sampler,
		.helper = helper,
		.stacks = { .remove_mark = sampler_ask_for_stack,
			    .marks = sampler,
			    .max_entries = (size_t)sampler->stack_entries / 4 * 3,
			    .batch_ns = options->drain,
			    .batch = 1 },
		.tables = { .sampler = sampler },
	};
	objects->all = objects->stacks;
	objects->all.remove_mark = sampler_ask_for_object;
	objects->all.max_entries = MAX_OBJECTS;
	objects->processes = (struct runtime_processes){ runtimes, helper, sampler };

	struct registry places = objects->all;

	places.remove_mark = sampler_ask_for_place;
	places_init(&objects->places, &objects->all, places);
	questions_init(&objects->questions, &objects->processes, &objects->places);
	objects_set_room(objects, UINT64_MAX);
	debug_views_init(&objects->debug_views, helper, &objects->all,
			 options->helper.debuginfod_urls);
}

void objects_set_room(struct objects *objects, uint64_t bytes)
{
	objects->stacks.max_bytes = MIN(bytes / 8, MAX_STACK_BYTES);
	objects->places.registry.max_bytes = objects->stacks.max_bytes;
	bytes -= objects->stacks.max_bytes +
		 MIN(objects->places.registry.bytes, objects->stacks.max_bytes);
	objects->tables.max_bytes = MIN(bytes, 2ULL * MAX_OBJECT_BYTES);
	objects->all.max_bytes = objects->tables.max_bytes / 2;
}

bool objects_take_shortage(struct objects *objects)
{
	bool was_short = ((objects->all.was_short || objects->tables.was_short) &&
			  objects->all.max_bytes < MAX_OBJECT_BYTES) ||
			 (objects->stacks.was_short && objects->stacks.max_bytes < MAX_STACK_BYTES);

	objects->all.was_short = objects->tables.was_short = objects->stacks.was_short = false;
	return was_short;
}

void objects_release_indexes(struct objects *objects)
{
	struct entry *object;

	idmap_each(object, &objects->all.entries)
		if (object_type(object)->release_indexes && object->used_in >= objects->released_in)
			object_type(object)->release_indexes(object);
	debug_views_release_indexes(&objects->debug_views, objects->released_in);
	/* Batches that still wait for their names will touch their indexes later. */
	objects->released_in = objects->written;
}

void objects_free(struct objects *objects)
{
	/* The arenas go first, as a whole, which saves a grace period for each. */
	tables_free(&objects->tables);
	registry_free(&objects->stacks);
	registry_free(&objects->all);
	debug_views_free(&objects->debug_views);
	questions_free(&objects->questions);
	places_free(&objects->places);
	runtime_processes_free(&objects->processes);
}

void objects_add_stack(struct objects *objects, const struct stack_event *event)
{
	size_t size = event->header.size * sizeof(struct frame);

	if (registry_revive(&objects->stacks, event->header.key))
		return;

	struct recorded_stack *stack = registry_add(&objects->stacks, event->header.key,
						    &stack_type, sizeof(*stack) + size);

	stack->end = event->end;
	stack->depth = event->header.size;
	memcpy(stack->frames, event->frames, size);
}

const struct recorded_stack *objects_stack(const struct objects *objects, uint64_t key)
{
	const struct recorded_stack *stack = (void *)registry_get(&objects->stacks, key);

	return stack && stack->finished ? stack->finished : stack;
}

const struct frame *objects_find_script(const struct recorded_stack *stack,
					const struct frame *from)
{
	while (from < stack->frames + stack->depth && from->object != OBJECT_SCRIPT)
		from++;
	return from;
}

void objects_finish_stack(struct recorded_stack *stack, const struct frame *frames, size_t depth,
			  enum stack_end end)
{
	size_t size = depth * sizeof(*frames);

	free(stack->finished);
	stack->finished = must_calloc(1, sizeof(*stack) + size);
	*stack->finished = (struct recorded_stack){ .end = end, .depth = depth };
	memcpy(stack->finished->frames, frames, size);
	stack->entry.bytes = 2 * sizeof(*stack) + stack->depth * sizeof(*frames) + size;
}

void objects_add_cgroup(struct objects *objects, uint64_t key, const char *path)
{
	if (objects->monitor)
		monitor_meet_cgroup(objects->monitor, path);
	if (registry_revive(&objects->all, key))
		return;

	size_t size = strlen(path) + 1;
	struct recorded_cgroup *cgroup =
		registry_add(&objects->all, key, &cgroup_type.entry, sizeof(*cgroup) + size);

	memcpy(cgroup->path, path, size);
}

uint64_t objects_next_batch(struct objects *objects)
{
	objects->stacks.batch++;
	objects->debug_views.views.batch++;
	objects->places.registry.batch++;
	return objects->all.batch++;
}

void objects_sweep(struct objects *objects, uint64_t written_batch)
{
	objects->written = written_batch;
	registry_sweep(&objects->stacks, written_batch);
	registry_sweep(&objects->all, written_batch);
	registry_sweep(&objects->debug_views.views, written_batch);
	places_sweep(&objects->places, written_batch);
	questions_retry(&objects->questions);
	runtime_processes_sweep(&objects->processes);
}

const char *objects_cgroup_path(const struct objects *objects, uint64_t key)
{
	const struct entry *entry = registry_get(&objects->all, key);

	return entry && entry->type == &cgroup_type.entry
		       ? ((const struct recorded_cgroup *)entry)->path
		       : "";
}
