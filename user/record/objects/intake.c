#include "record/objects/intake.h"

#include "record/objects/binaries.h"
#include "record/objects/copies.h"
#include "record/objects/programs.h"
#include "record/objects/scripts.h"

/* The event has the path's names last first. */
static char *join_path(const struct object_event *event)
{
	struct buf path = {};

	for (size_t end = event->header.size; end;) {
		size_t start = end - 1;

		while (start && event->names[start - 1])
			start--;
		buf_printf(&path, "/%.*s", (int)(end - start), event->names + start);
		end = start;
	}
	return path.at ?: must_strdup("/");
}

static void take_jit_process(struct objects *objects, const struct object_event *event)
{
	if (!objects->sampler->reads_no_user_memory)
		runtime_processes_sighted(&objects->processes, event->header.key, &event->sighting);
	runtime_each(runtime, objects->runtimes)
		if (runtime->attach_process &&
		    runtime->attach_process(objects, event->header.key, &event->sighting))
			return;
}

void intake_take_event(struct objects *objects, struct snapshots *snapshots, const void *event)
{
	const struct event_header *header = event;
	const struct object_event *object = event;
	bool has_path = header->kind == EVENT_FILE || header->kind == EVENT_CGROUP ||
			header->kind == EVENT_PROGRAM || header->kind == EVENT_COPY;
	autofree char *path = has_path ? join_path(object) : NULL;

	if (header->kind == EVENT_STACK)
		objects_add_stack(objects, event);
	else if (header->kind == EVENT_FILE)
		binaries_sighted(objects, header->key, &object->sighting, path);
	else if (header->kind == EVENT_PROGRAM)
		programs_sighted(objects, object, path);
	else if (header->kind == EVENT_CGROUP)
		objects_add_cgroup(objects, header->key, path);
	else if (header->kind == EVENT_JIT_PROCESS)
		take_jit_process(objects, object);
	else if (header->kind == EVENT_COPY)
		copies_sighted(objects, object, path);
	else if (header->kind == EVENT_STACK_PAGE)
		snapshots_take_page(snapshots, event);
	else if (header->kind == EVENT_SNAPSHOT)
		snapshots_take(snapshots, event);
	else if (header->kind == EVENT_PLACE)
		questions_add(&objects->questions, event);
	else if (header->kind == EVENT_SCRIPT_CODE)
		scripts_add_code(objects, event);
}
